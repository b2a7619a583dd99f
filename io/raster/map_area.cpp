#include "io/raster/map_area.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "io/gdal/module.hpp"

namespace halocorr {
namespace {

/// The same share of a pixel as `same_grid` allows.
constexpr double pixel_tolerance = 0.01;

/// Positions that are far outside any raster, or NaN, stay far outside.
Index pixel_at(double position) {
  constexpr auto far = static_cast<double>(4 * max_side);
  return static_cast<Index>(std::fmin(std::fmax(std::floor(position), -far), far));
}

}  // namespace

std::optional<MapArea> area_of(const RasterInfo& raster) {
  if (!raster.georeferencing) return std::nullopt;
  return MapArea{*raster.georeferencing, raster.plane_shape()};
}

MapArea area_of(const Georeferencing& lattice, Box box) {
  return {grid_of_cells(lattice, box, {1, 1}), box.shape()};
}

std::optional<Box> place_on(const Georeferencing& lattice, const MapArea& area) {
  MapPoints corner{{0}, {0}};
  corner.from_pixels_of(area.grid);
  corner.to_pixels_of(lattice);
  const Box box{Range{0, area.shape.rows}.shifted(pixel_at(corner.y[0] + 0.5)),
                Range{0, area.shape.cols}.shifted(pixel_at(corner.x[0] + 0.5))};
  if (!same_grid(area_of(lattice, box).grid, area.grid, area.shape)) return std::nullopt;
  return box;
}

MapBounds bounds_of(const MapArea& area) {
  const auto rows = static_cast<double>(area.shape.rows);
  const auto cols = static_cast<double>(area.shape.cols);
  MapPoints corners{{0, cols, 0, cols}, {0, 0, rows, rows}};
  corners.from_pixels_of(area.grid);
  return corners.bounds();
}

Box pixels_within(const Georeferencing& lattice, const MapBounds& bounds, const Crs& crs) {
  // The sides are curved in another system.
  constexpr int steps = 32;
  const auto [west, south, east, north] = bounds;
  MapPoints outline;
  for (int i = 0; i <= steps; ++i) {
    const double share = static_cast<double>(i) / steps;
    for (const double y : {south, north}) outline.add(std::lerp(west, east, share), y);
    for (const double x : {west, east}) outline.add(x, std::lerp(south, north, share));
  }
  outline.transform(crs, lattice.crs);
  outline.to_pixels_of(lattice);
  const auto [left, top, right, bottom] = outline.bounds();
  const auto pixels = [](double first, double last) {
    return Range{pixel_at(first + pixel_tolerance), pixel_at(last - pixel_tolerance) + 1};
  };
  return {pixels(top, bottom), pixels(left, right)};
}

std::string to_string(const MapBounds& bounds) {
  return fmt::format("{:.12g}", fmt::join(bounds, ","));
}

void MapPoints::from_pixels_of(const Georeferencing& grid) {
  const GeoTransform& t = grid.transform;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double col = std::exchange(x[i], t[0] + x[i] * t[1] + y[i] * t[2]);
    y[i] = t[3] + col * t[4] + y[i] * t[5];
  }
}

void MapPoints::to_pixels_of(const Georeferencing& grid) {
  const GeoTransform& t = grid.transform;
  const double area = t[1] * t[5] - t[2] * t[4];
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double east = x[i] - t[0];
    const double north = y[i] - t[3];
    x[i] = (east * t[5] - north * t[2]) / area;
    y[i] = (north * t[1] - east * t[4]) / area;
  }
}

void MapPoints::transform(const Crs& from, const Crs& to) {
  if (same_crs(from, to)) return;
  gdal::require_module("a change of coordinate system").transform(from.wkt, to.wkt, x, y);
}

MapBounds MapPoints::bounds() const {
  constexpr double far = std::numeric_limits<double>::infinity();
  MapBounds all{far, far, -far, -far};
  for (std::size_t i = 0; i < x.size(); ++i) {
    all = {std::fmin(all[0], x[i]), std::fmin(all[1], y[i]), std::fmax(all[2], x[i]),
           std::fmax(all[3], y[i])};
  }
  return all;
}

}  // namespace halocorr
