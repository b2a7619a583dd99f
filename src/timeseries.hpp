#pragma once

#include <array>

#include "io/open_raster.hpp"
#include "src/area_choice.hpp"
#include "src/run.hpp"

namespace halocorr {

/// The choices that `timeseries` and `displacement` share.
struct TimeSeriesOptions {
  /// The cell that stands still, as row and column or as x and y on the map. With neither, one is
  /// chosen.
  std::optional<std::array<Index, 2>> reference;
  std::optional<std::array<double, 2>> reference_xy;

  bool repair = true;
  double least_network_coherence = 0.7;
  std::optional<double> least_coherence;  ///< The default is 0.6 if it is temporal, and else 0.3.
  double label_share = 0.5;
};

struct TimeSeriesRequest {
  /// Results of `unwrap`, or rasters of unwrapped radians that have the dates of their pair.
  std::vector<RasterSource> inputs;
  std::vector<RasterSource> coherences;  ///< None, one for all rasters, or one for each.
  TimeSeriesOptions options;
  std::optional<double> wavelength;  ///< In metres, for inputs that state none.
  std::string quicklook;             ///< A PNG file to write, if not empty.
  AreaChoice area;                   ///< Of rasters.
};

/// `halocorr timeseries`. Collective; call it inside `Communicator::together`.
RunSummary run_timeseries(Communicator& ranks, const TimeSeriesRequest& request,
                          const RunOptions& options, Observer& observer);

}  // namespace halocorr
