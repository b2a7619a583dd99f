#pragma once

#include "io/open_raster.hpp"
#include "src/run.hpp"

namespace halocorr {

struct ExportRequest {
  RasterSource source;
  std::optional<Index> index;     ///< The one plane to write, from 0.
  std::optional<double> no_data;  ///< Written in place of NaN.
};

/// `halocorr export`. `{pair}` or `{index}` in the output's name stands for each plane's own. The
/// first rank does all the work, and it alone has the summary.
RunSummary run_export(Communicator& ranks, const ExportRequest& request, RunOptions options,
                      Observer& observer);

}  // namespace halocorr
