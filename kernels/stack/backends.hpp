#pragma once

#include "kernels/stack/maths.hpp"
#include "runtime/stream.hpp"

namespace halocorr::stack {

void apply_on_gpu(const Stream& stream, const PhaseDifference& formula);
void apply_on_gpu(const Stream& stream, const PlaneStatistic& formula);
void apply_on_gpu(const Stream& stream, const Change& formula);
void tally_on_gpu(const Stream& stream, const TalliedPlanes& planes, PlaneTally* out);

}  // namespace halocorr::stack
