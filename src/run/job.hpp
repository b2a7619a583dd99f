#pragma once

#include "decomposition/pipeline.hpp"
#include "decomposition/reduction.hpp"
#include "io/result/input_watch.hpp"
#include "io/result/scratch_plane.hpp"
#include "src/run/output_form.hpp"
#include "src/run/raster_set.hpp"

// A command describes its job, and `run_job` takes every step that commands have in common.

namespace halocorr {

/// What the parts of a job are given. All of them are called on every rank.
struct JobContext {
  Communicator& ranks;
  Observer& observer;
  Placement placement;
  InputWatch inputs;
  bool was_complete = false;  ///< Whether --resume found the result complete.

  // These are set once the result is open. It stays closed if it was complete, or is not wanted.
  Reduction* reduction = nullptr;
  StagedFile* file = nullptr;     ///< The first.
  std::vector<RowWriter> layers;  ///< Of all files.
  std::string progress_folder;    ///< Where a resumable job may keep files beside its checkpoints.

  // For the report.
  Index other_bytes_written = 0;  ///< By this rank, other than through a `RowWriter` of the files.
  bool wrote_own_files = true;    ///< False if the job's own files were all there already.
  std::vector<PairFigures> pairs;
  std::optional<Index> unconverged_cells;
  std::vector<PlaneFigures> planes;
  std::optional<Index> planes_reused;
  Index work_reused = 0;  ///< Of what this rank has streamed, the amount that it only copied.
};

/// One pass of the pipeline. A stage that earlier attempts have finished has nothing to stream,
/// but its hooks are called again, and its work is given their sums in between.
struct Stage {
  TileWork* work;
  Schedule schedule;

  /// Gets the work ready. It returns false if the stage turns out not to be needed.
  std::function<bool(JobContext&)> before = [](JobContext&) { return true; };
  std::function<void(JobContext&)> after = [](JobContext&) {};

  /// The rank that does all of the stage, while the others go on. Its hooks run there alone. Such
  /// stages come last.
  std::optional<int> owner;

  /// A later stage that is the only user of this one's results. They are kept only until then.
  std::optional<std::size_t> feeds;

  /// Starts the error if a unit does not fit in memory, where the reason is not plain.
  std::string why_large;

  /// What it takes from earlier stages, and leaves for later ones. They are open while it runs, and
  /// are removed after their last reader. The job must be resumable, and the stage have no owner.
  std::vector<ScratchPlane*> reads;
  std::vector<ScratchPlane*> writes;
};

using Stages = std::vector<Stage>;

struct CommandJob {
  std::string command;
  std::vector<std::string> inputs;  ///< Every file whose contents decide the result.
  std::function<Index()> bytes_read = [] { return Index{0}; };
  ResultLayout layout;
  OutputForm output;

  /// Called once the device is chosen.
  std::function<Stages(JobContext&)> stages;

  bool resumable = true;  ///< Whether it takes checkpoints, given that its result is one file.
  bool reduces = false;   ///< Whether its sums are large enough to be worth starting NCCL.
  bool prints = false;    ///< Whether it must compute again what a complete result already holds.
  bool is_live = false;   ///< Whether its input can be read only once, and has no stamp.

  /// On the root. Further files that will be written, which are checked before any work.
  std::function<std::vector<SideFile>(JobContext&)> side_files = [](JobContext&) {
    return std::vector<SideFile>();
  };

  /// After the last stage, unless the run was stopped.
  std::function<void(JobContext&)> before_publishing = [](JobContext&) {};

  /// Also called if the result was complete. The result stands whatever happens here.
  std::function<void(JobContext&)> after_publishing = [](JobContext&) {};

  /// Given a failure of the stages or of `before_publishing`, saves what it can and says so.
  std::function<std::string()> salvage = [] { return ""; };

  struct Quicklook {
    std::string path;            ///< Empty if none is wanted.
    std::function<void()> draw;  ///< On the root, last of all.
    bool needs_stages = false;   ///< Otherwise it is drawn from the result.
  } quicklook;

  /// Sets `inputs` and `bytes_read`.
  void reads(const RasterSet& rasters) {
    inputs = rasters.files();
    bytes_read = [rasters] { return rasters.bytes_read(); };
  }
};

/// Identifies the inputs, checks the outputs, plans, resumes, streams, publishes and reports.
/// Throws an `Error` with the status `stopped` if the run was stopped. Collective; call it inside
/// `Communicator::together`.
RunSummary run_job(Communicator& ranks, const RunOptions& options, Observer& observer,
                   CommandJob job);

}  // namespace halocorr
