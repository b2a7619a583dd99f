#pragma once

#include "io/open_raster.hpp"
#include "kernels/image/statistics.hpp"
#include "src/run.hpp"

namespace halocorr {

struct StatsResult {
  RunSummary summary;
  RasterInfo input;
  image::Statistics statistics;
};

/// `halocorr stats`. An output, if there is one, gets the JSON. Every rank has the result.
/// Collective; call it inside `Communicator::together`.
StatsResult run_stats(Communicator& ranks, const RasterSource& source, const RunOptions& options,
                      Observer& observer);

std::string stats_as_json(const StatsResult& result);
std::string stats_as_text(const StatsResult& result);

}  // namespace halocorr
