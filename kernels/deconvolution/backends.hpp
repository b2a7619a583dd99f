#pragma once

#include <variant>

#include "kernels/deconvolution/fit.hpp"
#include "kernels/deconvolution/flux.hpp"
#include "kernels/deconvolution/model.hpp"

namespace halocorr::deconvolution {

using AnyStep = std::variant<Fill, Fit<few_terms>, Fit<most_terms>, Evaluate, Subtract, Measure>;

void apply_on_gpu(const Stream& stream, const AnyStep& step);

}  // namespace halocorr::deconvolution
