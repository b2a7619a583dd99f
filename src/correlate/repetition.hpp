#pragma once

#include <future>

#include "kernels/correlation/repetition.hpp"
#include "runtime/communicator.hpp"
#include "src/correlate/record_input.hpp"

// What a record's repetition line says of its period.

namespace halocorr {

/// Collective. Sets the period, the first pulse or both, as the request asks, from the record's
/// line.
void fit_pulses(Communicator& ranks, RecordInput& input, CorrelateRequest& request,
                Observer& observer);

/// Warns if the period disagrees with a clear line. It looks at the record's first samples as they
/// pass, so it serves a live stream too.
class PeriodWatch {
 public:
  PeriodWatch(const CorrelationParameters& parameters, Observer& observer)
      : parameters_(parameters), observer_(observer) {}

  /// Show it every tile, in order.
  void see(const RecordTile& tile, const PairReader& read);

  /// Judges by the samples so far, unless it has done so, and waits for the verdict.
  void judge();

 private:
  /// On a thread of its own, because the tiles would otherwise wait for it.
  void start_search();

  const CorrelationParameters& parameters_;
  Observer& observer_;
  std::optional<Index> next_;  ///< The sample that would continue the head.
  std::vector<SamplePair> head_;
  bool has_searched_ = false;
  std::future<std::optional<RepetitionLine>> search_;
};

}  // namespace halocorr
