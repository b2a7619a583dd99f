#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/geometry.hpp"

namespace halocorr {

/// A coordinate reference system.
struct Crs {
  std::string wkt;  ///< Empty if it is not known.
  Index epsg = 0;   ///< 0 if it is not known.

  [[nodiscard]] bool is_geographic() const { return wkt.starts_with("GEOG"); }
};

struct UtmZone {
  Index number;
  bool south;

  [[nodiscard]] double central_meridian() const { return static_cast<double>(6 * number - 183); }
  [[nodiscard]] double false_northing() const { return south ? 1e7 : 0; }
};

/// Absent unless the code is that of a UTM zone of WGS 84.
std::optional<UtmZone> utm_zone_of(Index epsg);

/// WGS 84 and its UTM zones are built in. The text of any other comes from GDAL, if that is there.
Crs crs_from_epsg(Index code);

/// From WKT, `EPSG:N`, or anything else that GDAL understands.
Crs crs_from_text(std::string_view text);

/// `EPSG:N`, or else the WKT.
std::string to_string(const Crs& crs);

/// False only if the two are known to differ.
bool same_crs(const Crs& a, const Crs& b);

/// GDAL's six numbers: the corner of pixel (row, col) is at
/// x = t[0] + col t[1] + row t[2], y = t[3] + col t[4] + row t[5].
using GeoTransform = std::array<double, 6>;

/// Six numbers between commas or spaces.
std::optional<GeoTransform> parse_transform(std::string_view text);

struct Georeferencing {
  GeoTransform transform;
  Crs crs;

  [[nodiscard]] bool is_rotated() const { return transform[2] != 0 || transform[4] != 0; }
};

/// Absent for the identity, which writers leave where there is no map, and for a transform that
/// is not finite or has no area.
std::optional<Georeferencing> make_georeferencing(const GeoTransform& transform, Crs crs);

/// The grid of cells of `looks` that starts at the corner of `region`.
Georeferencing grid_of_cells(const Georeferencing& samples, Box region, Shape looks);

/// Whether no pixel of a raster of `shape` moves by more than a hundredth of its size from one grid
/// to the other, and their systems are not known to differ.
bool same_grid(const Georeferencing& a, const Georeferencing& b, Shape shape);

/// The corner, the pixel size and the system, for messages.
std::string to_string(const Georeferencing& grid);

}  // namespace halocorr
