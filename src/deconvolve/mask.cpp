#include <cmath>

#include "io/result/result_identity.hpp"
#include "runtime/compose.hpp"
#include "runtime/text.hpp"
#include "src/deconvolve/cube_input.hpp"

namespace halocorr {

void add_mask(CubeInput& cube, RasterSource source, Observer& observer) {
  const Shape field = cube.reader->info().plane_shape();
  if (!source.headerless.shape)
    source.headerless = {.shape = field, .type = SampleType::uint8, .is_fallback = true};
  const auto reader = open_planes(source, SampleKind::real);
  const RasterInfo& info = reader->info();
  tell_remarks(info, observer);
  if (info.shape != field || info.planes != 1) {
    throw InputError(compose(
        "`mask` {} is {}{}, but the cube's planes are {}. Give one plane of that shape. To exclude "
        "a pixel in some planes alone, make it NaN in the cube.",
        info.name, info.planes == 1 ? "" : fmt::format("{}x", info.planes),
        to_string(info.plane_shape()), to_string(field)));
  }
  for (const double value : read_values(*reader, whole(field)))
    cube.mask.push_back(value == 0 || std::isnan(value) ? 0 : 1);
  if (2 * std::ranges::count(cube.mask, 0) > field.count()) {
    observer.warn(compose(
        "`mask` {} excludes most of the field. It keeps the pixels where it is not zero, so a map "
        "of bad pixels must be inverted.",
        info.name));
  }
  cube.mask_attributes = input_attributes("mask", &info);
  std::ranges::copy(info.files, std::back_inserter(cube.files));
}

}  // namespace halocorr
