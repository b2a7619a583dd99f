#pragma once

#include "runtime/observer.hpp"
#include "src/correlate/sums.hpp"

// What a run tells the user of its figures.

namespace halocorr {

/// The sums of all segments, and of those that the totals are made of.
struct Tally {
  const MomentSums& all;
  const MomentSums& kept;
};

/// At the end of a run. `totals` is empty on all ranks but the root.
void remark_on_result(const CorrelationParameters& parameters, Tally tally, const Arrays& totals,
                      Observer& observer);

/// One line for a live stream, of which so many blocks are whole.
std::string running_figures(const CorrelationParameters& parameters, Index blocks, Tally tally,
                            const Arrays& totals);

}  // namespace halocorr
