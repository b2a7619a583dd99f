#pragma once

#include "io/open_raster.hpp"
#include "kernels/match/objects.hpp"
#include "src/run.hpp"

namespace halocorr {

/// Takes the next part of what a command prints. Only the root's is called.
using Printer = std::function<void(const std::string&)>;

/// Which positions of each object are reported.
struct Selection {
  std::optional<double> threshold;  ///< All that are strictly better, or perfect.
  bool first = false;               ///< Of those, only the first.
  Index best = 1;                   ///< Without a threshold, so many of the best.
  Index min_distance = 0;           ///< None that has a better one within so many rows and columns.
};

struct MatchRequest {
  std::vector<RasterSource> rasters;  ///< The picture, then the objects.
  Metric metric = Metric::reldiff;
  Selection selection;
  bool maps = false;
  std::string quicklook;
};

/// `halocorr match`: prints the hits as CSV, and stores them if the options name an output.
/// Collective; call it inside `Communicator::together`.
RunSummary run_match(Communicator& ranks, const MatchRequest& request, const RunOptions& options,
                     Observer& observer, const Printer& print);

enum class CaseRule : std::uint8_t {
  three,   ///< By the mean of the terms, the first three objects that are found.
  single,  ///< By their sum, the first object that is found.
};

/// `halocorr match --cases`: prints a line for each picture. Collective, like `run_match`.
RunSummary run_cases(Communicator& ranks, const std::string& path, CaseRule rule,
                     const RunOptions& options, Observer& observer, const Printer& print);

}  // namespace halocorr
