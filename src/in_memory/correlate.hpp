#pragma once

#include "src/correlate/parameters.hpp"
#include "src/in_memory/call.hpp"

namespace halocorr::in_memory {

/// What is taken from the record's repetition line, in place of the parameters.
struct FittedPulses {
  bool period = false;
  bool first_pulse = false;
};

/// `halocorr correlate` in memory. The channels hold 8-bit or 16-bit integers, which count along
/// their rows: each is a column, or has a capture in each row. It adds a result for each of the
/// command's datasets, such as `cross` and `blocks/cross`, and returns the parameters that it used.
CorrelationParameters correlate(Call& call, const Array& a, const Array& b,
                                CorrelationParameters parameters, FittedPulses fitted = {});

}  // namespace halocorr::in_memory
