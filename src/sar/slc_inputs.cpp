#include "src/sar/slc_inputs.hpp"

#include <numeric>

#include "io/files/file.hpp"
#include "io/formats/products.hpp"
#include "runtime/compose.hpp"
#include "src/sar/burst_names.hpp"
#include "src/sar/companions.hpp"
#include "src/sar/coregistration.hpp"

namespace halocorr {
namespace {

/// Null for those that are absent.
std::vector<ReaderPointer> open_images(const std::vector<SlcSource>& sources, Observer& observer) {
  std::vector<RasterSource> named;
  for (const SlcSource& source : sources) {
    if (!source.is_absent) named.push_back(source.image);
  }
  choose_common_channel(named, observer);
  std::vector<ReaderPointer> images;
  images.reserve(sources.size());
  auto next = named.begin();
  for (const SlcSource& source : sources)
    images.push_back(source.is_absent ? nullptr : open_raster(*next++, SampleKind::complex));
  return images;
}

/// Neighbouring bursts overlap on one lattice, but their speckle has nothing in common.
void refuse_several_bursts(const std::vector<ReaderPointer>& images) {
  const RasterInfo* first = nullptr;
  for (const ReaderPointer& image : images) {
    const auto area = image ? area_of(image->info()) : std::nullopt;
    if (!area || burst_in_name(image->info().name).empty()) continue;
    if (first == nullptr) first = &image->info();
    if (burst_in_name(first->name) == burst_in_name(image->info().name) ||
        (first->georeferencing && place_on(*first->georeferencing, *area) == whole(first->shape)))
      continue;
    throw InputError(
        compose("{} and {} are of different bursts. Run each burst alone and join the results with "
                "halocorr mosaic, or give them all to halocorr displacement.",
                first->name, image->info().name));
  }
}

}  // namespace

SlcInputs::SlcInputs(const std::vector<SlcSource>& sources, const CoherenceOptions& options,
                     Observer& observer, const std::optional<NamedArea>& earlier)
    : order_(sources.size()), phases_(sources.size()) {
  allow_many_open_files();
  std::iota(order_.begin(), order_.end(), 0);
  std::vector<RasterSource> named(sources.size());
  std::ranges::transform(sources, named.begin(), &SlcSource::image);
  std::vector<ReaderPointer> opened = open_images(sources, observer);
  refuse_several_bursts(opened);
  const CommonArea area(opened, earlier, options.area, observer);
  RasterInfo absent{.format = "absent"};
  std::vector<std::optional<MapArea>> covered(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!opened[i]) continue;
    covered[i] = area_of(opened[i]->info());
    opened[i] = area.fit(std::move(opened[i]));
    absent.shape = opened[i]->info().shape;
  }
  if (const std::optional<MapArea>& common = area.area())
    std::tie(absent.georeferencing, absent.shape) = std::pair(common->grid, common->shape);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    absent.name = sources[i].image.name;
    all_.add(opened[i] ? std::move(opened[i]) : make_void_reader(absent), observer);
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const std::optional<RasterSource>& source = sources[i].phase;
    if (!source || sources[i].is_absent) continue;
    const Shape shape = covered[i].value_or(MapArea{{}, image(0).shape}).shape;
    std::shared_ptr<RasterReader> phase =
        area.fit(open_raster(with_fallback(*source, shape, SampleType::float32), SampleKind::real),
                 covered[i]);
    const RasterInfo& given = phase->info();
    if (given.format == "headerless" && !given.encoding.big_endian && image(0).format == "gamma")
      observer.warn(compose(
          "{} is read as little-endian. If GAMMA wrote it, give `byte-order` big.", given.name));
    phases_[i] = all_.add(std::move(phase), observer);
  }
  std::vector<RasterSource> masks = options.more_masks;
  if (options.mask) masks.insert(masks.begin(), *options.mask);
  mask_ = add_masks(all_, masks, options.exclusions, mask_attributes_, observer, area);
  all_.check_bands_were_used(named);
  warn_if_not_coregistered(images(), observer);
}

const RasterInfo* SlcInputs::phase(Index index) const {
  const std::optional<Index> place = phases_.at(order_.at(index));
  return place ? &all_.info(*place) : nullptr;
}

std::vector<std::string> SlcInputs::files() const {
  // The order is part of a result's identity.
  std::vector<Index> places;
  for (const Index image : order_) {
    places.push_back(image);
    if (const std::optional<Index> phase = phases_[image]) places.push_back(*phase);
  }
  if (mask_) places.push_back(*mask_);
  return all_.subset(places).files();
}

void SlcInputs::reorder(const std::vector<Index>& order) {
  const std::vector<Index> before = order_;
  std::ranges::transform(order, order_.begin(), [&](Index index) { return before.at(index); });
}

SlcRasters SlcInputs::rasters(const std::vector<bool>& used) const {
  SlcRasters chosen{.images = std::ranges::count(used, true),
                    .places = std::vector<SlcRasters::Places>(order_.size())};
  std::vector<Index> indices;
  const auto choose = [&](std::optional<Index> index) -> std::optional<Index> {
    if (!index) return std::nullopt;
    indices.push_back(*index);
    return std::ssize(indices) - 1;
  };
  for (Index i = 0; i < size(); ++i) {
    if (used.at(i)) chosen.places[i].image = choose(order_[i]);
  }
  for (Index i = 0; i < size(); ++i) {
    if (used.at(i)) chosen.places[i].phase = choose(phases_[order_[i]]);
  }
  chosen.mask = choose(mask_);
  chosen.rasters = all_.subset(indices);
  return chosen;
}

void warn_of_mask_sense(const SlcInputs& inputs, Observer& observer) {
  if (inputs.mask_attributes().empty()) return;
  observer.warn(
      compose("the mask {} may leave no sample. `mask` keeps the samples where it is not zero, and "
              "`exclude` those where it is.",
              to_string(inputs.mask_attributes().front().second)));
}

}  // namespace halocorr
