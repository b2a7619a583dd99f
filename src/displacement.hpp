#pragma once

#include "src/link.hpp"
#include "src/timeseries.hpp"

namespace halocorr {

struct DisplacementRequest {
  /// Its quicklook is not drawn, and what it extends is the folder of an earlier run.
  LinkRequest link{.parameters = {.stride = {3, 6}}};
  std::string pairs = "sequential:3";  ///< A rule or a file, as for `--pairs`.
  std::optional<double> max_days;
  std::optional<double> looks;
  TimeSeriesOptions series;
  std::string quicklook;  ///< A further copy of the velocity's picture, if not empty.
};

/// `halocorr displacement`: `link`, `unwrap` and `timeseries`, into the folder `options.output`.
/// Collective; call it inside `Communicator::together`.
RunSummary run_displacement(Communicator& ranks, const DisplacementRequest& request,
                            RunOptions options, Observer& observer);

}  // namespace halocorr
