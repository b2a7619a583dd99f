#include "src/calc/inputs.hpp"

#include <fmt/format.h>

#include "io/formats/products.hpp"
#include "runtime/error.hpp"

namespace halocorr::calc {

Inputs::Inputs(std::vector<RasterSource> sources, Observer& observer) {
  choose_common_channel(sources, observer);
  bool has_bands = false;
  for (const RasterSource& source : sources) {
    auto opened = open_planes(source);
    const RasterInfo& added = opened->info();
    check_against_earlier(added);
    has_bands |= added.bands > 1;
    if (added.georeferencing && (!grid_ || grid_->crs.wkt.empty())) grid_ = added.georeferencing;
    readers_.push_back(std::move(opened));
  }
  for (Index i = 0; i < size() && !has_bands; ++i) check_band_was_used(sources[i], info(i));
}

void Inputs::check_against_earlier(const RasterInfo& added) const {
  for (Index i = 0; i < size(); ++i) {
    const RasterInfo& other = info(i);
    const bool both_cubes = added.planes > 1 && other.planes > 1;
    if (added.plane_shape() != other.plane_shape() ||
        (both_cubes && added.outer_shape != other.outer_shape)) {
      throw InputError(fmt::format(
          "{} is {}, but {} is {}. Give inputs of one shape, or a plane with cubes of such planes.",
          other.name, fmt::join(other.array_shape(), "x"), added.name,
          fmt::join(added.array_shape(), "x")));
    }
    if (added.georeferencing && other.georeferencing &&
        !same_grid(*other.georeferencing, *added.georeferencing, added.plane_shape())) {
      throw InputError(fmt::format("{} has {}, but {} has {}. Put all inputs onto one grid.",
                                   other.name, to_string(*other.georeferencing), added.name,
                                   to_string(*added.georeferencing)));
    }
  }
}

image::Expression Inputs::samples(Index number) const {
  const RasterInfo& input = info(number);
  return image::detail::samples_of({.number = number, .encoding = input.encoding},
                                   {input.plane_shape(), input.planes});
}

std::vector<std::string> Inputs::files() const {
  std::vector<std::string> files;
  for (Index i = 0; i < size(); ++i) std::ranges::copy(info(i).files, std::back_inserter(files));
  return files;
}

Index Inputs::bytes_read() const {
  Index bytes = 0;
  for (const auto& each : readers_) bytes += each->bytes_read();
  return bytes;
}

}  // namespace halocorr::calc
