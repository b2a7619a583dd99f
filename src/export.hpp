#pragma once

#include <array>

#include "io/open_raster.hpp"
#include "src/run.hpp"

namespace halocorr {

/// Puts a layer in radar geometry on a map.
struct Geocoding {
  RasterSource latitude;   ///< In degrees, for each cell or for each sample of the first images.
  RasterSource longitude;  ///< Likewise.
  std::string crs = "EPSG:4326";
  std::optional<double> spacing;  ///< In the map's units. The default loses no cell.
};

struct ExportRequest {
  RasterSource source;
  std::optional<Index> index;     ///< The one plane to write, from 0.
  std::optional<double> no_data;  ///< Written in place of NaN.
  std::string pair;               ///< Picks a plane, as `20180813_20180819`.
  std::string date;               ///< Likewise.

  std::string compression;  ///< Of a GeoTIFF: `deflate`, `lzw` or `zstd`.
  bool cloud_optimised = false;

  std::string colormap;  ///< Of a PNG: `grey`, `sequential`, `diverging` or `cyclic`.
  bool colorbar = false;
  std::optional<std::array<double, 2>> range;

  /// Rows and columns. If there are any, the output is a CSV file of their values in all planes.
  std::vector<std::array<Index, 2>> points;

  bool to_mintpy = false;  ///< Then `source` is a whole result, and the output a folder.
  std::optional<Geocoding> geocoding;
};

/// `halocorr export`. `{pair}`, `{date}` or `{index}` in the output's name stands for each plane's
/// own. The first rank does all the work, and it alone has the summary.
RunSummary run_export(Communicator& ranks, const ExportRequest& request, RunOptions options,
                      Observer& observer);

}  // namespace halocorr
