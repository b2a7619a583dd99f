#pragma once

#include "src/correlate/parameters.hpp"
#include "src/in_memory/call.hpp"

namespace halocorr::in_memory {

/// What is taken from the record's repetition line, in place of the parameters.
struct FittedPulses {
  bool period = false;
  bool first_pulse = false;
};

/// What an earlier call gave for a shot run or a dark run.
struct EarlierRun {
  CorrelationParameters parameters;  ///< Only the period and the scales count.

  /// `cross`, `auto_a` and `auto_b`, and the same in `blocks/`; `blocks/segments`; and
  /// `blocks/used` if that run has it.
  std::map<std::string, std::vector<double>> datasets;
};

/// The runs against which the noise is measured.
struct NoiseLevels {
  std::optional<EarlierRun> shot;
  std::optional<EarlierRun> dark;
};

/// `halocorr correlate` in memory. The channels hold 8-bit or 16-bit integers, which count along
/// their rows: each is a column, or has a capture in each row. It adds a result for each of the
/// command's datasets, such as `cross` and `blocks/cross`, and returns the parameters that it used.
CorrelationParameters correlate(Call& call, const Array& a, const Array& b,
                                CorrelationParameters parameters, FittedPulses fitted = {},
                                const NoiseLevels& levels = {});

}  // namespace halocorr::in_memory
