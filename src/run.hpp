#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/communicator.hpp"
#include "runtime/observer.hpp"
#include "runtime/resources.hpp"
#include "runtime/stopwatch.hpp"

namespace halocorr {

enum class IfExists : std::uint8_t;

std::string_view version();

/// The options that every command shares.
struct RunOptions {
  std::string output;
  bool overwrite = false;
  ResourceRequest resources;
  std::string report;                        ///< A JSON file to write, if not empty.
  std::string command_line;                  ///< For the result's history.
  std::vector<std::string> protected_files;  ///< Never overwritten, besides the command's inputs.
  Stopwatch clock;                           ///< Times count from its start.
  bool resume = false;
  std::optional<double> time_limit;  ///< In seconds.
  double checkpoint_seconds = 30;

  /// For a command that runs several jobs: turns a job's report into the text that is written.
  std::function<std::string(const std::string&)> edit_report;

  /// Whether the time is up, or `StopSignals` has had one.
  [[nodiscard]] bool wants_stop() const;

  /// For an output that has no record of the run that made it.
  [[nodiscard]] IfExists if_exists() const;
};

enum class Outcome : std::uint8_t { complete, already_complete, stopped };

/// What became of one pair of images.
struct PairFigures {
  std::string reference;
  std::string secondary;
  double valid_fraction = 0;  ///< Of the cells.
  /// Of the valid cells, if there are any and coherence is a layer.
  std::optional<double> mean_coherence;
};

/// What became of one unwrapped plane.
struct PlaneFigures {
  std::string name;
  double valid_fraction = 0;     ///< Of the cells.
  double labelled_fraction = 0;  ///< Likewise.
  Index components = 0;
  Index steps = 0;
  bool converged = true;
};

/// What a run did. Every rank has the same, apart from the times.
struct RunSummary {
  Device device = Device::cpu;
  int ranks = 1;
  int threads = 1;
  double wall_seconds = 0;
  double startup_seconds = 0;  ///< Until the first tile started.
  Index work_total = 0;
  Index work_computed = 0;
  Index bytes_read = 0;
  Index bytes_written = 0;
  std::string_view reduction = "none";
  Index work_resumed = 0;  ///< Done by earlier runs.
  Outcome outcome = Outcome::complete;
  /// Of `coherence` and `stack`, from the run that completes them.
  std::vector<PairFigures> pairs;

  /// Of `link`, likewise: the cells at which an iteration reached its cap, over all ministacks.
  std::optional<Index> unconverged_cells;

  std::vector<PlaneFigures> planes;  ///< Of `unwrap`, likewise.

  /// Likewise, of a run that extends a result: the dates or pairs that it has copied from there.
  std::optional<Index> planes_reused;
};

}  // namespace halocorr
