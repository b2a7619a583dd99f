#pragma once

#include "kernels/correlation/repetition.hpp"
#include "runtime/error.hpp"
#include "runtime/observer.hpp"
#include "src/correlate/calibration.hpp"
#include "src/correlate/sums.hpp"

// What a run tells the user of its figures.

namespace halocorr {

/// The sums of all segments, and of those that the totals are made of.
struct Tally {
  const MomentSums& all;
  const MomentSums& kept;
};

inline Warn warnings_to(Observer& observer) { return std::bind_front(&Observer::warn, &observer); }

/// In samples, and in Hz if the sample rate is known.
std::string describe_period(double period, const CorrelationParameters& parameters);

/// The line's period. Throws an `InputError` if it is too long.
double usable_period(const RepetitionLine& line, const CorrelationParameters& parameters);

/// For a line that was followed through the whole record.
void warn_of_straying(const RepetitionLine& line, const Warn& warn);

/// For a period that was given, or is the default.
void warn_of_other_period(const CorrelationParameters& parameters, const RepetitionLine& line,
                          const Warn& warn);

// These two are for the end of a run. `totals` is empty on all ranks but the root.

void warn_of_result(const CorrelationParameters& parameters, Tally tally, const Arrays& totals,
                    const Calibration* calibration, const Warn& warn);
void note_result(const CorrelationParameters& parameters, Tally tally, const Arrays& totals,
                 Observer& observer);

/// One line for a live stream, of which so many blocks are whole.
std::string running_figures(const CorrelationParameters& parameters, Index blocks, Tally tally,
                            const Arrays& totals);

}  // namespace halocorr
