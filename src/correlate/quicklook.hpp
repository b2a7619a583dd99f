#pragma once

#include "src/correlate/sums.hpp"

namespace halocorr {

/// Draws the matrices; the lags and spectra where there are any; and with several blocks, their
/// `histories` and Allan deviation. A file that `is_watched` is replaced in one step.
void draw_correlation_quicklook(const Arrays& totals,
                                const std::vector<std::vector<double>>& histories,
                                const CorrelationParameters& parameters, const std::string& png,
                                bool is_watched);

}  // namespace halocorr
