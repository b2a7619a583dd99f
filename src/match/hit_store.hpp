#pragma once

#include <mutex>

#include "kernels/match/shortlists.hpp"
#include "src/match/hit_spool.hpp"
#include "src/match/match.hpp"

namespace halocorr {

/// The hits of a run. Any thread may use it as a sink.
class HitStore final : public HitSink {
 public:
  HitStore(Metric metric, Selection selection, Index objects);

  /// Before the first hit. See `HitSpool::keep_in`.
  void keep_in(const std::string& folder) { spool_.keep_in(folder); }

  /// The memory that it needs if no object has more than so many positions.
  [[nodiscard]] Index working_bytes(Index positions) const;

  [[nodiscard]] std::optional<Wish> wish(Index object, Index row) const override;
  void take(Index object, std::span<const Hit> hits) override;

  /// Appends the hits in `rows` of the picture. Those that were dropped for a better one in other
  /// rows are not missed, because whichever attempt finishes those rows finds it again.
  void checkpoint(const Ranges& rows, std::vector<Int128>& sums);

  void restore(std::span<const Int128> sums);

  /// Collective, after the last `take`. Chooses among the hits of all ranks, and returns how many
  /// there are to report.
  Index combine(Communicator& ranks);

  /// Collective, after `combine`. By object; then by position, or the best first.
  void replay(Communicator& ranks, const HitVisitor& visit) const;

 private:
  void visit_shortlists(const HitVisitor& visit) const;

  bool keeps_all_;  ///< Whether the hits go to the spool, and the shortlists stay empty.
  mutable std::mutex mutex_;
  Shortlists shortlists_;
  HitSpool spool_;
};

}  // namespace halocorr
