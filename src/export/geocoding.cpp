#include "src/export/geocoding.hpp"

#include <cmath>
#include <numbers>

#include "io/gdal/module.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"
#include "src/sar/earlier_result.hpp"

namespace halocorr {
namespace {

constexpr Index most_map_pixels = Index{1} << 30;

/// Where the layer's cells lie among the pixels of a raster of coordinates.
CellGrid cells_among(const RasterInfo& coordinates, const RasterInfo& layer) {
  if (coordinates.shape == layer.shape) return {whole(layer.shape)};
  const auto result = EarlierResult::open({split_raster_name(layer.name).file}, {});
  std::string other;
  if (result && find_value(result->attributes(), "looks") != nullptr) {
    const std::vector<Index> sides = result->counts("input_shape", 2);
    const Shape samples{sides[0], sides[1]};
    const CellGrid grid = result->cell_grid();
    if (grid.cells() != layer.shape || common_part(grid.region, whole(samples)) != grid.region)
      result->refuse_damaged("the shape");
    if (coordinates.shape == samples) return grid;
    other = compose(", and was made from images of {}", to_string(samples)).marked();
  }
  throw InputError(compose("{} is {}, but {} is {}{}. `lat` and `lon` need such a shape.",
                           coordinates.name, to_string(coordinates.shape), layer.name,
                           to_string(layer.shape), other));
}

/// For each cell, the one, two or four values around its centre.
void for_each_centre(RasterReader& raster, const CellGrid& grid,
                     const std::function<void(Index, std::array<double, 4>)>& visit) {
  const Shape cells = grid.cells();
  const auto middle = [](Index cell, Index looks) {
    return Range{(looks - 1) / 2, looks / 2 + 1}.shifted(cell * looks);
  };
  const Index width = grid.region.cols.size();
  for (Index row = 0; row < cells.rows; ++row) {
    const Range rows = middle(row, grid.stride.rows).shifted(grid.region.rows.begin);
    const std::vector<double> values = read_values(raster, {rows, grid.region.cols});
    const Index below = (rows.size() - 1) * width;
    for (Index col = 0; col < cells.cols; ++col) {
      const auto [left, end] = middle(col, grid.stride.cols);
      visit(row * cells.cols + col,
            {values[left], values[end - 1], values[below + left], values[below + end - 1]});
    }
  }
}

/// The longitude and latitude of each cell's centre, or NaN. Longitudes do not jump at 180 degrees.
MapPoints read_centres(RasterReader& latitude, RasterReader& longitude, const RasterInfo& layer) {
  MapPoints centres{std::vector<double>(layer.shape.count()),
                    std::vector<double>(layer.shape.count())};
  // ISCE2 leaves 0 in both rasters where it has no position.
  std::vector<bool> has_zero(layer.shape.count());
  for_each_centre(latitude, cells_among(latitude.info(), layer), [&](Index cell, auto values) {
    has_zero[cell] = std::ranges::count(values, 0.0) > 0;
    centres.y[cell] = (values[0] + values[1] + values[2] + values[3]) / 4;
    if (std::abs(centres.y[cell]) <= 90 || std::isnan(centres.y[cell])) return;
    throw InputError(compose("`lat` {} has the value {:.6g}, which is no latitude in degrees.",
                             latitude.info().name, centres.y[cell]));
  });
  std::optional<double> first;
  for_each_centre(longitude, cells_among(longitude.info(), layer), [&](Index cell, auto values) {
    double& x = centres.x[cell];
    if (!std::isfinite(values[0] + values[1] + values[2] + values[3] + centres.y[cell]) ||
        (has_zero[cell] && std::ranges::count(values, 0.0) > 0)) {
      x = centres.y[cell] = std::nan("");
      return;
    }
    if (std::abs(values[0]) > 360) {
      throw InputError(compose("`lon` {} has the value {:.6g}, which is no longitude in degrees.",
                               longitude.info().name, values[0]));
    }
    if (!first) first = values[0];
    for (const double value : values) x += (*first + std::remainder(value - *first, 360)) / 4;
  });
  return centres;
}

/// With one more cell on each side, so that the outer halves of the cells on the edge are inside.
std::vector<double> with_border(const std::vector<double>& values, Shape shape) {
  const Index width = shape.cols + 2;
  std::vector<double> wider((shape.rows + 2) * width);
  const auto go_on = [&](Index at, Index inward) {
    wider[at] = 2 * wider[at + inward] - wider[at + 2 * inward];
  };
  for (Index row = 1; row <= shape.rows; ++row) {
    std::copy_n(&values[(row - 1) * shape.cols], shape.cols, &wider[row * width + 1]);
    go_on(row * width, 1);
    go_on(row * width + width - 1, -1);
  }
  for (Index col = 0; col < width; ++col) {
    go_on(col, width);
    go_on((shape.rows + 1) * width + col, -width);
  }
  return wider;
}

/// Pixels that are no larger than this fall into every cell of the usual size, however it is
/// turned. It is rounded down to two digits, and is NaN if the cells have no extent.
double spacing_for(const MapPoints& centres, Shape shape) {
  std::vector<double> widths;
  const auto& [x, y] = centres;
  for (Index i = 0; i + shape.cols < shape.count(); i += shape.count() / 100003 + 1) {
    if (i % shape.cols + 1 == shape.cols) continue;
    const std::array across{x[i + 1] - x[i], y[i + 1] - y[i]};
    const std::array down{x[i + shape.cols] - x[i], y[i + shape.cols] - y[i]};
    const double width = std::abs(across[0] * down[1] - across[1] * down[0]) /
                         std::max(std::hypot(across[0], across[1]), std::hypot(down[0], down[1]));
    if (width > 0) widths.push_back(width);
  }
  if (widths.empty()) return std::nan("");
  const auto median = widths.begin() + std::ssize(widths) / 2;
  std::ranges::nth_element(widths, median);
  const double largest = *median / std::numbers::sqrt2;
  const double digit = std::pow(10, std::floor(std::log10(largest)) - 1);
  return std::floor(largest / digit) * digit;
}

MapArea map_around(const MapBounds& bounds, double spacing, const Crs& crs) {
  const auto [west, south, east, north] = bounds;
  const double left = std::floor(west / spacing);
  const double top = std::ceil(north / spacing);
  const double cols = std::ceil(east / spacing) - left;
  const double rows = top - std::floor(south / spacing);
  if (!(rows * cols <= most_map_pixels) || std::max(rows, cols) < 2) {
    throw InputError(
        compose("a `spacing` of {} gives a map of {:.0f}x{:.0f} pixels, and it can have from 2 to "
                "2^30. The spacing is in {}.",
                spacing, rows, cols, crs.is_geographic() ? "degrees" : "the units of the map"));
  }
  return {{{left * spacing, spacing, 0, top * spacing, 0, -spacing}, crs},
          {static_cast<Index>(rows), static_cast<Index>(cols)}};
}

}  // namespace

Geocoder::Geocoder(const Geocoding& request, const RasterInfo& layer, Observer& observer) {
  const gdal::Module& module = gdal::require_module("geocoding");
  const Shape shape = layer.shape;
  if (layer.georeferencing)
    throw InputError(compose("{} lies on a map already. Leave out `lat` and `lon`.", layer.name));
  if (std::min(shape.rows, shape.cols) < 2 || shape.count() > most_map_pixels) {
    throw InputError(
        compose("{} is {}. Geocoding takes from 2x2 to 2^30 cells.", layer.name, to_string(shape)));
  }
  const Crs crs = crs_from_text(request.crs);
  if (module.wkt_of(crs.wkt).empty())
    refuse_value("crs", request.crs, "a coordinate system, such as EPSG:32611");
  if (request.spacing) check_range("spacing", *request.spacing, 1e-12, 1e7);
  const ReaderPointer latitude = open_raster(request.latitude, SampleKind::real);
  const ReaderPointer longitude = open_raster(request.longitude, SampleKind::real);
  for (const RasterInfo* each : {&latitude->info(), &longitude->info()}) {
    tell_remarks(*each, observer);
    files_.insert(files_.end(), each->files.begin(), each->files.end());
  }
  MapPoints centres = read_centres(*latitude, *longitude, layer);
  centres.transform(crs_from_epsg(4326), crs);
  const double usual = spacing_for(centres, shape);
  if (std::isnan(usual)) {
    throw InputError(compose("`lat` {} and `lon` {} give the cells no area on the map.",
                             latitude->info().name, longitude->info().name));
  }
  centres = {with_border(centres.x, shape), with_border(centres.y, shape)};
  const MapArea map = map_around(centres.bounds(), request.spacing.value_or(usual), crs);
  observer.note(compose("using the nearest cell for a map of {} with {}.", to_string(map.shape),
                        to_string(map.grid)));

  const gdal::Module::Locator locate =
      module.locator({shape.rows + 2, shape.cols + 2}, std::move(centres.x), std::move(centres.y));
  const auto cells = std::make_shared<std::vector<std::int32_t>>(map.shape.count());
  for (Index row = 0; row < map.shape.rows; ++row) {
    MapPoints points;
    for (Index col = 0; col < map.shape.cols; ++col)
      points.add(static_cast<double>(col) + 0.5, static_cast<double>(row) + 0.5);
    points.from_pixels_of(map.grid);
    locate(points.x, points.y);
    for (Index col = 0; col < map.shape.cols; ++col) {
      (*cells)[row * map.shape.cols + col] = static_cast<std::int32_t>(
          Sampling::index_in(whole(shape), points.y[col] - 1, points.x[col] - 1));
    }
  }
  sampling_ = {map, whole(shape),
               [cells, width = map.shape.cols](Index row, Range cols, std::span<Index> indices) {
                 std::copy_n(&(*cells)[row * width + cols.begin], cols.size(), indices.begin());
               }};
}

ReaderPointer Geocoder::put_on_map(ReaderPointer plane) const {
  RasterInfo info = plane->info();
  // The spacings and the range were those of the radar's grid.
  info.radar = {.wavelength = info.radar.wavelength,
                .date = info.radar.date,
                .plane_dates = info.radar.plane_dates};
  return make_sampled_reader(make_renamed_reader(std::move(plane), info), sampling_, 0);
}

}  // namespace halocorr
