#pragma once

#include "io/raster/boxes.hpp"
#include "io/raster/raster_reader.hpp"

// Where rasters lie on a map. A lattice is the pixels of a grid, continued without end. Boxes on it
// count from the grid's corner, and so may start below 0.

namespace halocorr {

struct MapArea {
  Georeferencing grid;
  Shape shape;
};

/// West, south, east and north.
using MapBounds = std::array<double, 4>;

/// Absent for a raster that is not on a map.
std::optional<MapArea> area_of(const RasterInfo& raster);

MapArea area_of(const Georeferencing& lattice, Box box);

/// Absent unless the area's pixels are those of the lattice.
std::optional<Box> place_on(const Georeferencing& lattice, const MapArea& area);

MapBounds bounds_of(const MapArea& area);

/// The pixels that the bounds reach into. The bounds are in the system `crs`.
Box pixels_within(const Georeferencing& lattice, const MapBounds& bounds, const Crs& crs);

/// As `W,S,E,N`.
std::string to_string(const MapBounds& bounds);

/// Points, as their x and y on a map, or as their column and row among pixels. There the first
/// pixel reaches from 0 to 1.
struct MapPoints {
  std::vector<double> x;
  std::vector<double> y;

  void add(double across, double down) {
    x.push_back(across);
    y.push_back(down);
  }

  void from_pixels_of(const Georeferencing& grid);
  void to_pixels_of(const Georeferencing& grid);

  /// Needs GDAL if the systems differ. Points that have no place in the second become NaN.
  void transform(const Crs& from, const Crs& to);

  /// Leaves out NaN.
  [[nodiscard]] MapBounds bounds() const;
};

}  // namespace halocorr
