#pragma once

#include "src/run.hpp"

namespace halocorr {

struct MosaicRequest {
  /// Results of one of `coherence`, `stack`, `filter` and `link`. The first has priority.
  std::vector<std::string> inputs;
  std::string quicklook;  ///< A PNG file to write, if not empty.
};

/// `halocorr mosaic`. Collective; call it inside `Communicator::together`.
RunSummary run_mosaic(Communicator& ranks, const MosaicRequest& request, RunOptions options,
                      Observer& observer);

}  // namespace halocorr
