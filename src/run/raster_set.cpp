#include "src/run/raster_set.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/formats/products.hpp"
#include "runtime/compose.hpp"
#include "runtime/error.hpp"

namespace halocorr {

void RasterSet::open(std::vector<RasterSource> sources, const Open& open, Observer& observer) {
  choose_common_channel(sources, observer);
  for (const RasterSource& source : sources) add(open(source), observer);
}

void RasterSet::open(std::vector<RasterSource> sources, SampleKind kind, Observer& observer) {
  open(
      std::move(sources), [&](const RasterSource& source) { return open_raster(source, kind); },
      observer);
}

Index RasterSet::add(std::shared_ptr<RasterReader> reader, Observer& observer) {
  tell_remarks(reader->info(), observer);
  check_grid(reader->info());
  return add_unchecked(std::move(reader));
}

Index RasterSet::add_unchecked(std::shared_ptr<RasterReader> reader) {
  readers_.push_back(std::move(reader));
  return size() - 1;
}

void RasterSet::check_grid(const RasterInfo& added) const {
  // The earlier ones agree, so the first of each kind stands for the rest.
  const auto first = [&](const auto& is_of_kind) {
    const auto found =
        std::ranges::find_if(readers_, [&](const auto& each) { return is_of_kind(each->info()); });
    return found == readers_.end() ? &added : &(*found)->info();
  };
  for (const RasterInfo* other : {first([](const auto&) { return true; }),
                                  first([](const auto& info) { return info.planes > 1; })}) {
    const bool both_cubes = added.planes > 1 && other->planes > 1;
    if (added.plane_shape() == other->plane_shape() &&
        (!both_cubes || added.outer_shape == other->outer_shape))
      continue;
    throw InputError(fmt::format("{} is {}, but {} is {}. {}", other->name,
                                 fmt::join(other->array_shape(), "x"), added.name,
                                 fmt::join(added.array_shape(), "x"), mend_));
  }
  const auto has_grid = [](const RasterInfo& info) { return info.georeferencing.has_value(); };
  const auto has_system = [](const RasterInfo& info) {
    return info.georeferencing && !to_string(info.georeferencing->crs).empty();
  };
  for (const RasterInfo* other : {first(has_grid), first(has_system)}) {
    if (!added.georeferencing || !other->georeferencing ||
        same_grid(*other->georeferencing, *added.georeferencing, added.plane_shape()))
      continue;
    throw InputError(fmt::format("{} has {}, but {} has {}. {}", other->name,
                                 to_string(*other->georeferencing), added.name,
                                 to_string(*added.georeferencing), mend_));
  }
}

void RasterSet::check_bands_were_used(const std::vector<RasterSource>& sources) const {
  if (std::ranges::any_of(readers_, [](const auto& each) { return each->info().bands > 1; }))
    return;
  for (Index i = 0; i < std::ssize(sources); ++i) check_band_was_used(sources[i], info(i));
}

RasterSet RasterSet::subset(const std::vector<Index>& indices) const {
  RasterSet part(mend_);
  for (const Index index : indices) part.readers_.push_back(readers_.at(index));
  return part;
}

std::optional<Georeferencing> RasterSet::georeferencing() const {
  std::optional<Georeferencing> found;
  for (const auto& each : readers_) {
    const std::optional<Georeferencing>& grid = each->info().georeferencing;
    if (grid && (!found || found->crs.wkt.empty())) found = grid;
  }
  return found;
}

RadarFacts RasterSet::radar() const {
  RadarFacts facts;
  for (const auto& each : readers_) {
    for (const auto& [name, member] : radar_numbers) {
      if (!(facts.*member)) facts.*member = each->info().radar.*member;
    }
  }
  return facts;
}

std::vector<std::string> RasterSet::files() const {
  std::vector<std::string> files;
  for (const auto& each : readers_)
    std::ranges::copy(each->info().files, std::back_inserter(files));
  return files;
}

Index RasterSet::bytes_read() const {
  Index bytes = 0;
  for (const auto& each : readers_) bytes += each->bytes_read();
  return bytes;
}

Index RasterSet::working_bytes(Shape box_shape, int threads) const {
  // All readers share the threads, so only the largest need for them counts.
  Index held = 0;
  Index on_threads = 0;
  for (const auto& each : readers_) {
    const Shape box{std::min(box_shape.rows, each->info().shape.rows), box_shape.cols};
    const Index own = each->working_bytes(box, 0);
    held += own;
    on_threads = std::max(on_threads, each->working_bytes(box, threads) - own);
  }
  return held + on_threads;
}

bool RasterSet::reads_in_pieces() const {
  return std::ranges::all_of(readers_, &RasterReader::reads_in_pieces);
}

void RasterSet::drop_caches(Observer& observer) const {
  std::vector<std::string> names;
  for (const auto& each : readers_) {
    if (each->drop_cache()) names.push_back(each->info().name);
  }
  if (names.empty()) return;
  observer.note(compose(
      "a row of the chunks of {}{} does not fit in memory, so chunks are decoded more than once. "
      "More `memory` is faster.",
      names[0], names.size() == 1 ? "" : fmt::format(" and {} more", names.size() - 1)));
}

void RasterSet::release_caches() const {
  for (const auto& each : readers_) each->release_cache();
}

Index RasterSet::most(Index (RasterReader::*count)() const) const {
  Index rows = 0;
  for (const auto& each : readers_) rows = std::max(rows, (*each.*count)());
  return rows;
}

}  // namespace halocorr
