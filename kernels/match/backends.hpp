#pragma once

#include <variant>

#include "kernels/match/reldiff.hpp"
#include "kernels/match/steps.hpp"
#include "kernels/match/suppression.hpp"
#include "kernels/match/window_steps.hpp"

namespace halocorr::match {

using Step = std::variant<Decode, Narrow, Fill, Repair, Suppress, FindLeast, Collect, MeasureRows,
                          MeasurePlanes, PackPicture, PackObject, Multiply, SlideDown, Estimate>;

template <typename T>
concept HasGrid = requires(const T& step) { step.grid(); };

/// On the stream's device. The step must have something to do.
void run_step(const Stream& stream, const Step& step);

void run_step_on_gpu(const Stream& stream, const Step& step);

}  // namespace halocorr::match
