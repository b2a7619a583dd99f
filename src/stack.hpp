#pragma once

#include "io/text/dates.hpp"
#include "src/coherence.hpp"

namespace halocorr {

struct StackRequest {
  std::vector<SlcSource> images;

  /// One for each image, or empty to use none. If absent, they come from metadata and paths.
  std::optional<std::vector<Date>> dates;

  std::string pairs = "sequential:1";  ///< A rule or a file, as for `--pairs`.
  std::optional<double> max_days;
  CoherenceOptions options;
  std::string extend;         ///< An earlier result that the images add dates to, if not empty.
  std::optional<Date> event;  ///< Adds the layers of change across this date.
};

/// `halocorr stack`. Collective; call it inside `Communicator::together`.
RunSummary run_stack(Communicator& ranks, const StackRequest& request, RunOptions options,
                     Observer& observer);

}  // namespace halocorr
