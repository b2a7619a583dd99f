#pragma once

#include "decomposition/checkpoints.hpp"
#include "decomposition/stage_times.hpp"
#include "decomposition/tile_plan.hpp"

namespace halocorr {

/// The units that all ranks together are to do.
struct Schedule {
  Ranges ranges;
  bool open_ended = false;  ///< The input may end sooner. Tiles are then read one at a time.

  static Schedule all(Index units) { return {without({0, units}, {})}; }

  /// For one rank.
  static Schedule until_end_of_input() { return {{{0, Index{1} << 62}}, true}; }
};

/// What one rank did.
struct RankWork {
  Index tiles = 0;
  Index units = 0;
  Index amount = 0;  ///< As `TileWork::amount` counts.
  StageTimes busy;
  bool stopped = false;  ///< Whether any rank left work undone. The same on all.
};

/// The one pipeline: read, upload, kernel, download and write, overlapped on different tiles.
class Pipeline {
 public:
  /// Takes this rank's share of `schedule` and plans its tiles. Allocates nothing yet.
  Pipeline(Communicator& ranks, const Placement& placement, TileWork& work,
           const Schedule& schedule, Observer& observer);

  [[nodiscard]] const TilePlan& plan() const { return plan_; }

  /// The work of all ranks, as `TileWork::amount` counts; 0 for input of unknown length.
  [[nodiscard]] Index total_amount() const { return total_; }

  /// Collective. Returns when every rank has finished, and throws soon after any has failed. If
  /// any wants to stop, all finish their tiles in flight, and record their progress.
  RankWork run(const Interruptions& interruptions = {});

 private:
  RankWork convey(const Interruptions& interruptions, Checkpoints& checkpoints);

  Communicator& ranks_;
  const Placement& placement_;
  TileWork& work_;
  Observer& observer_;
  Index total_ = 0;
  Schedule schedule_;
  TilePlan plan_;
};

}  // namespace halocorr
