#include "src/sar/common_area.hpp"

#include <cmath>

#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

const char* bounds_option(const AreaChoice& choice) {
  return choice.in_degrees ? "bounds-lonlat" : "bounds";
}

void check_bounds(const MapBounds& bounds, const AreaChoice& choice) {
  const auto [west, south, east, north] = bounds;
  if (!(west < east && south < north) || !std::isfinite(east - west + north - south))
    refuse_value(bounds_option(choice), to_string(bounds), "W,S,E,N, with W below E and S below N");
  if (choice.in_degrees && (south < -90 || north > 90 || west < -360 || east > 360))
    refuse_value(bounds_option(choice), to_string(bounds), "W,S,E,N in degrees");
}

Box join_areas(const std::vector<NamedArea>& areas, const std::vector<Box>& places, bool is_union) {
  Box joined = places[0];
  for (std::size_t i = 1; i < places.size(); ++i) {
    const Box before = joined;
    joined = is_union ? box_around(joined, places[i]) : common_part(joined, places[i]);
    if (!is_empty(joined)) continue;
    throw InputError(compose(
        "the inputs have no area in common: {} covers {}, and those before it share {} (W,S,E,N).",
        areas[i].name, to_string(bounds_of(areas[i].area)),
        to_string(bounds_of(area_of(areas[0].area.grid, before)))));
  }
  return joined;
}

}  // namespace

std::vector<Box> places_on_one_lattice(const std::vector<NamedArea>& areas, std::string_view mend) {
  std::vector<Box> places;
  const auto has_system = [](const NamedArea& each) {
    return !to_string(each.area.grid.crs).empty();
  };
  const auto with_system = std::ranges::find_if(areas, has_system);
  for (const NamedArea& each : areas) {
    const std::optional<Box> place = place_on(areas[0].area.grid, each.area);
    const NamedArea& other = place && with_system != areas.end() ? *with_system : areas[0];
    if (!place || !same_crs(other.area.grid.crs, each.area.grid.crs)) {
      throw InputError(compose("{} has {}, but {} has {}. {}", other.name,
                               to_string(other.area.grid), each.name, to_string(each.area.grid),
                               mend));
    }
    places.push_back(*place);
  }
  return places;
}

Box crop_to_bounds(const Georeferencing& lattice, Box box, const AreaChoice& choice) {
  if (!choice.bounds) return box;
  const MapBounds bounds = *choice.bounds;
  check_bounds(bounds, choice);
  if (choice.in_degrees && lattice.crs.wkt.empty()) {
    throw InputError(compose(
        "`bounds-lonlat` needs the inputs' coordinate system, which is not known. Give `bounds`."));
  }
  const Crs crs = choice.in_degrees ? crs_from_epsg(4326) : lattice.crs;
  const Box inside = common_part(box, pixels_within(lattice, bounds, crs));
  if (!is_empty(inside)) return inside;
  const auto [west, south, east, north] = bounds_of(area_of(lattice, box));
  MapPoints corners{{west, east, west, east}, {south, south, north, north}};
  const std::string own = to_string(corners.bounds());
  corners.transform(lattice.crs, crs);
  throw InputError(compose("`{}` {} lies outside the data, which covers {} (W,S,E,N){}.",
                           bounds_option(choice), to_string(bounds), to_string(corners.bounds()),
                           same_crs(lattice.crs, crs) ? "" : ", or " + own + " on its own map"));
}

Attributes area_attributes(const AreaChoice& choice) {
  Attributes attributes;
  if (choice.is_union) attributes.emplace_back("extent", "union");
  if (const auto bounds = choice.bounds) {
    attributes.emplace_back(choice.in_degrees ? "bounds_lonlat" : "bounds",
                            std::vector(bounds->begin(), bounds->end()));
  }
  return attributes;
}

CommonArea::CommonArea(const std::vector<ReaderPointer>& images,
                       const std::optional<NamedArea>& earlier, const AreaChoice& choice,
                       Observer& observer) {
  std::vector<NamedArea> areas;
  for (const ReaderPointer& image : images) {
    if (const auto own = image ? area_of(image->info()) : std::nullopt)
      areas.push_back({image->info().name, *own});
  }
  const std::size_t open = areas.size();
  if (earlier) areas.push_back(*earlier);
  if (areas.empty() && choice.bounds) {
    throw InputError(compose("`{}` needs inputs that lie on a map. Crop these with `region`.",
                             bounds_option(choice)));
  }
  if (areas.empty()) return;
  const std::vector<Box> places =
      places_on_one_lattice(areas, "Coregister all inputs onto one grid.");
  const auto are_alike = [&](std::size_t count) {
    return std::count(places.begin(), places.begin() + Index(count), places[0]) == Index(count);
  };
  if (are_alike(open)) footprint_ = areas[0].area;
  Georeferencing lattice = areas[0].area.grid;
  for (const NamedArea& each : areas) {
    if (lattice.crs.wkt.empty()) lattice.crs = each.area.grid.crs;
  }
  const Box box = crop_to_bounds(lattice, join_areas(areas, places, choice.is_union), choice);
  area_ = area_of(lattice, box);
  if (are_alike(places.size()) && !choice.bounds) return;
  observer.note(compose("using the {} samples {}{}: {} (W,S,E,N).", to_string(box.shape()),
                        choice.is_union ? "that any input covers" : "of the inputs' common area",
                        choice.bounds ? " within the bounds" : "", to_string(bounds_of(*area_))));
}

ReaderPointer CommonArea::fit(ReaderPointer raster, std::optional<MapArea> covered) const {
  if (!covered) covered = footprint_;
  if (const auto own = area_of(raster->info())) covered = own;
  if (!area_ || !covered || covered->shape != raster->info().shape) return raster;
  const std::optional<Box> box = place_on(covered->grid, *area_);
  return box ? make_box_reader(std::move(raster), *box) : std::move(raster);
}

}  // namespace halocorr
