#include "src/sar/companions.hpp"

#include <fmt/format.h>

#include "io/raster/derived_readers.hpp"
#include "io/raster/sampled_reader.hpp"
#include "io/result/result_identity.hpp"
#include "runtime/compose.hpp"

namespace halocorr {
namespace {

/// Where the mask has no pixel, it has the value `outside`, or none.
ReaderPointer sample_onto(const MapArea& area, ReaderPointer mask, double outside,
                          Observer& observer) {
  const std::string name = mask->info().name;
  const std::optional<MapArea> own = area_of(mask->info());
  if (!own) return mask;
  const std::optional<Box> box = place_on(own->grid, area);
  if (box && common_part(*box, whole(own->shape)) == *box)
    return make_box_reader(std::move(mask), *box);
  Sampling sampling = sampling_between(*own, area);
  if (is_empty(sampling.source)) {
    throw InputError(compose("the mask {} has {}, and lies outside the inputs, which have {}.",
                             name, to_string(own->grid), to_string(area.grid)));
  }
  observer.note(compose("using the nearest pixels of {}, which is on another grid.", name));
  std::array<Index, 4> corners{};
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Index col = i % 2 == 0 ? 0 : area.shape.cols - 1;
    sampling.locate(i < 2 ? 0 : area.shape.rows - 1, {col, col + 1}, {&corners.at(i), 1});
  }
  if (std::ranges::min(corners) < 0)
    observer.warn(compose("the mask {} covers only a part of the inputs. The rest is void.", name));
  return make_sampled_reader(std::move(mask), std::move(sampling), outside);
}

}  // namespace

RasterSource with_fallback(RasterSource source, Shape shape, SampleType type) {
  HeaderlessLayout& layout = source.headerless;
  layout.is_fallback = !layout.type;
  layout.shape = layout.shape.value_or(shape);
  layout.type = layout.type.value_or(type);
  return source;
}

std::optional<Index> add_masks(RasterSet& rasters, const std::vector<RasterSource>& masks,
                               const std::vector<RasterSource>& exclusions, Attributes& attributes,
                               Observer& observer, const CommonArea& area) {
  const Shape shape = rasters.info(0).plane_shape();
  const std::optional<Georeferencing> grid = rasters.georeferencing();
  const auto open_all = [&](const std::string& role, const std::vector<RasterSource>& sources,
                            double excluding) {
    std::vector<ReaderPointer> readers;
    for (const RasterSource& source : sources) {
      ReaderPointer mask = open_raster(
          with_fallback(source, area.unmapped_shape().value_or(shape), SampleType::uint8),
          SampleKind::real);
      readers.push_back(grid && mask->info().georeferencing
                            ? sample_onto({*grid, shape}, std::move(mask), excluding, observer)
                            : area.fit(std::move(mask)));
      const RasterInfo& info = readers.back()->info();
      rasters.check_grid(info);
      tell_remarks(info, observer);
      append(attributes,
             input_attributes(
                 readers.size() == 1 ? role : fmt::format("{}_{}", role, readers.size()), &info));
    }
    return readers;
  };
  std::vector<ReaderPointer> kept = open_all("mask", masks, 0);
  std::vector<ReaderPointer> excluded = open_all("exclude", exclusions, 1);
  if (kept.empty() && excluded.empty()) return std::nullopt;
  const bool is_one_mask = kept.size() == 1 && excluded.empty();
  Observer has_heard_remarks;
  return rasters.add(
      is_one_mask ? std::move(kept[0]) : combine_masks(std::move(kept), std::move(excluded)),
      has_heard_remarks);
}

}  // namespace halocorr
