#pragma once

#include "io/raster/derived_readers.hpp"
#include "io/raster/map_area.hpp"
#include "io/result/attributes.hpp"
#include "src/area_choice.hpp"

namespace halocorr {

/// A raster's place on a map, and its name for messages.
struct NamedArea {
  std::string name;
  MapArea area;
};

/// Where each area lies on the lattice of the first. Refuses areas that are not on it, with an
/// error that ends in `mend`.
std::vector<Box> places_on_one_lattice(const std::vector<NamedArea>& areas, std::string_view mend);

/// The part of `box` within the choice's bounds. Throws an `InputError` if there is none.
Box crop_to_bounds(const Georeferencing& lattice, Box box, const AreaChoice& choice);

/// What a result records of the choice.
Attributes area_attributes(const AreaChoice& choice);

/// The part of the map on which a command puts its images.
class CommonArea {
 public:
  /// It leaves all rasters as they are.
  CommonArea() = default;

  /// `earlier` is the area of further images, which are not open.
  CommonArea(const std::vector<ReaderPointer>& images, const std::optional<NamedArea>& earlier,
             const AreaChoice& choice, Observer& observer);

  /// Absent if no image is on a map.
  [[nodiscard]] const std::optional<MapArea>& area() const { return area_; }

  /// That of the images before they are placed, if they all cover the same.
  [[nodiscard]] std::optional<Shape> unmapped_shape() const {
    return footprint_ ? std::optional(footprint_->shape) : std::nullopt;
  }

  /// Crops or pads a raster to the area. One that is not on a map is taken to cover `covered`, or
  /// else what all the images cover alike, if it has that shape. Any other is left as it is.
  [[nodiscard]] ReaderPointer fit(ReaderPointer raster, std::optional<MapArea> covered = {}) const;

 private:
  std::optional<MapArea> area_;
  std::optional<MapArea> footprint_;  ///< That of the images, if they all have the same.
};

}  // namespace halocorr
