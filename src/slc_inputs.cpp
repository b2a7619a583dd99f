#include "src/slc_inputs.hpp"

#include <fmt/core.h>

#include "runtime/text.hpp"

namespace halocorr {
namespace {

RasterSource with_defaults(RasterSource source, Shape shape, SampleType type) {
  source.headerless.shape = source.headerless.shape.value_or(shape);
  source.headerless.type = source.headerless.type.value_or(type);
  return source;
}

Box resolve_region(const std::optional<Box>& region, const RasterInfo& image) {
  const Box all = whole(image.shape);
  Box box = region.value_or(all);
  if (box.rows.end == open_end) box.rows.end = all.rows.end;
  if (box.cols.end == open_end) box.cols.end = all.cols.end;
  if (Box{box.rows.within(all.rows), box.cols.within(all.cols)} != box || box.rows.empty() ||
      box.cols.empty()) {
    throw InputError(
        fmt::format("--region {} is empty or leaves {}, which is {}. Give a box within {}.",
                    to_string(box), image.name, to_string(image.shape), to_string(all)));
  }
  return box;
}

}  // namespace

SlcInputs::SlcInputs(const CoherenceRequest& request) {
  add("reference", &SlcTile::reference, request.reference, SampleKind::complex);
  add("secondary", &SlcTile::secondary, request.secondary, SampleKind::complex);
  const RasterInfo& reference = inputs_.front().reader->info();
  if (request.mask) {
    add("mask", &SlcTile::mask, with_defaults(*request.mask, reference.shape, SampleType::uint8),
        SampleKind::real);
  }
  if (request.flatten) {
    add("flatten", &SlcTile::phase,
        with_defaults(*request.flatten, reference.shape, SampleType::float32), SampleKind::real);
  }
  region_ = resolve_region(request.region, reference);
}

void SlcInputs::add(std::string role, RasterView SlcTile::* view, const RasterSource& source,
                    SampleKind kind) {
  inputs_.push_back({std::move(role), view, open_raster(source, kind)});
  const RasterInfo& reference = inputs_.front().reader->info();
  const RasterInfo& added = inputs_.back().reader->info();
  if (added.shape == reference.shape) return;
  throw InputError(fmt::format("{} is {}, but {} is {}. Coregister all inputs onto one grid.",
                               reference.name, to_string(reference.shape), added.name,
                               to_string(added.shape)));
}

Attributes SlcInputs::attributes() const {
  const Shape shape = inputs_.front().reader->info().shape;
  Attributes attributes{{"input_shape", std::vector{shape.rows, shape.cols}},
                        {"region", to_string(region_)}};
  for (const Input& input : inputs_) {
    const RasterInfo& info = input.reader->info();
    attributes.emplace_back(input.role, info.name);
    if (info.format != "headerless") continue;
    attributes.emplace_back(input.role + "_dtype", std::string(name_of(info.encoding.type)));
    attributes.emplace_back(input.role + "_byte_order",
                            info.encoding.big_endian ? "big" : "little");
    attributes.emplace_back(input.role + "_offset", info.header_bytes);
  }
  return attributes;
}

std::vector<std::string> SlcInputs::files() const {
  std::vector<std::string> files;
  for (const Input& input : inputs_) {
    std::ranges::copy(input.reader->info().files, std::back_inserter(files));
  }
  return files;
}

Index SlcInputs::bytes_read() const {
  Index bytes = 0;
  for (const Input& input : inputs_) bytes += input.reader->bytes_read();
  return bytes;
}

std::vector<Index> SlcInputs::buffer_bytes(Index rows) const {
  std::vector<Index> sizes(inputs_.size());
  std::ranges::transform(inputs_, sizes.begin(), [&](const Input& input) {
    return rows * region_.cols.size() * size_of(input.reader->info().encoding.type);
  });
  return sizes;
}

Index SlcInputs::working_bytes(Index rows, int threads) const {
  Index bytes = 0;
  for (const Input& input : inputs_) {
    bytes += input.reader->working_bytes({rows, region_.cols.size()}, threads);
  }
  return bytes;
}

void SlcInputs::drop_caches(Observer& observer) {
  for (const Input& input : inputs_) {
    if (!input.reader->drop_cache()) continue;
    observer.note(fmt::format(
        "a row of the chunks of {} does not fit in memory, so chunks are decoded more than once. "
        "More --memory is faster.",
        input.reader->info().name));
  }
}

Jobs SlcInputs::read(Range rows, const std::vector<Bytes>& buffers) {
  const Box box{rows.shifted(region_.rows.begin), region_.cols};
  Jobs jobs;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    std::ranges::move(inputs_[i].reader->read(box, buffers.at(i)), std::back_inserter(jobs));
  }
  return jobs;
}

SlcTile SlcInputs::view(Index rows, const std::vector<Bytes>& buffers) const {
  SlcTile tile;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    tile.*inputs_[i].view = {
        buffers.at(i).data(), {rows, region_.cols.size()}, inputs_[i].reader->info().encoding};
  }
  return tile;
}

}  // namespace halocorr
