#include "src/correlate/parameters.hpp"

#include <cmath>

#include "runtime/compose.hpp"

namespace halocorr {

void CorrelationParameters::set_period(double period) {
  if (!(period >= 1 && period < max_period + 1))
    throw InputError(
        compose("`period` {} is out of range. Give from 1 to below {}.", period, max_period + 1));
  cuts.period = static_cast<Index>(period);
  period_fraction = period - std::floor(period);
}

double CorrelationParameters::block_seconds() const {
  const double segment = captures.any() ? static_cast<double>(captures.samples) /
                                              static_cast<double>(pulses().per_capture())
                                        : 2 * period();
  return static_cast<double>(cuts.block_segments) * segment / rate();
}

}  // namespace halocorr
