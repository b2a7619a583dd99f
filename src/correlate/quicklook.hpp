#pragma once

#include "src/correlate/sums.hpp"

namespace halocorr {

/// Draws the matrices, and the lags and spectra where there are any.
void draw_correlation_quicklook(const Arrays& totals, const CorrelationParameters& parameters,
                                const std::string& png);

}  // namespace halocorr
