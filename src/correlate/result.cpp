#include "src/correlate/result.hpp"

#include <bit>
#include <cmath>

#include "io/result/shared_file.hpp"

namespace halocorr {

ResultLayout CorrelationResult::without_blocks(ResultLayout layout) {
  layout.axes.erase(std::ranges::find(layout.axes, "block", &Axis::name), layout.axes.end());
  std::erase_if(layout.layers,
                [&](const Layer& layer) { return layer.axes[0] >= layout.axes.size(); });
  return layout;
}

CorrelationResult::CorrelationResult(Communicator& ranks, StagedFile& file, const std::string& name,
                                     const ResultLayout& layout, bool live)
    : ranks_(ranks), file_(file) {
  const ResultLayout fixed = live ? without_blocks(layout) : layout;
  for (std::size_t i = 0; i < layout.layers.size(); ++i) {
    const Layer& layer = layout.layers[i];
    places_[layer.name] = {
        layer.type,
        size_of(layer.type) * layout.count_of({layer.axes.begin() + 1, layer.axes.end()}),
        i < fixed.layers.size() ? file.layers()[i].offset() : 0, i >= fixed.layers.size()};
  }
  if (!live) return;
  // Until the first flush, those who watch it must not take these for zeros.
  for (const Layer& layer : fixed.layers) {
    const Index bytes = layout.count_of(layer.axes) * size_of(layer.type);
    write({{layer.name, std::vector(bytes / sizeof(double), std::nan(""))}});
  }
  growing_ = std::make_unique<GrowingLayers>(
      file_.partial(), name, layout.axes,
      std::vector(layout.layers.begin() + std::ssize(fixed.layers), layout.layers.end()));
}

void CorrelationResult::write_planes(const std::string& name, Index first,
                                     const std::vector<double>& values) {
  const Place& place = places_.at(name);
  std::vector<Index> counts;
  if (place.type == SampleType::int64) counts.assign(values.begin(), values.end());
  const ConstBytes bytes =
      counts.empty() ? std::as_bytes(std::span(values)) : std::as_bytes(std::span(counts));
  const Range planes = Range{0, std::ssize(bytes) / place.plane_bytes}.shifted(first);
  if (place.grows) {
    growing_->write(name, planes, bytes);
    bytes_written_ += std::ssize(bytes);
  } else {
    RowWriter(file_.file(), place.offset, planes.end, place.plane_bytes).write(planes, bytes);
  }
}

void CorrelationResult::write(const Arrays& arrays) {
  const auto grows = [&](const Arrays::value_type& array) {
    return places_.contains(array.first) && places_.at(array.first).grows;
  };
  // The few values of /allan may each start a chunk.
  if (growing_) growing_->make_room(0, std::ranges::count_if(arrays, grows));
  for (const auto& [name, values] : arrays) {
    if (places_.contains(name)) write_planes(name, 0, values);
  }
}

void CorrelationResult::write_blocks(Range blocks, const Arrays& arrays) {
  if (growing_ && !blocks.empty()) {
    Index bytes = 0;
    for (const auto& [name, values] : arrays) bytes += std::ssize(values) * Index{sizeof(double)};
    growing_->make_room(bytes + blocks.size() * Index{sizeof(double)}, std::ssize(arrays));
    file_.keep_after_failure();
    blocks_kept_ = blocks.end;
  }
  for (const auto& [name, values] : arrays) write_planes(name, blocks.begin, values);
}

std::vector<double> CorrelationResult::read_blocks(const std::string& name, Range blocks) const {
  const Place& place = places_.at(name);
  std::vector<double> values(blocks.size() * place.plane_bytes / sizeof(double));
  const Bytes bytes = std::as_writable_bytes(std::span(values));
  if (growing_) {
    growing_->read(name, blocks, bytes);
  } else {
    reader_->read_at(place.offset + blocks.begin * place.plane_bytes, bytes);
  }
  if (place.type == SampleType::int64) {
    for (double& value : values) value = static_cast<double>(std::bit_cast<Index>(value));
  }
  return values;
}

void CorrelationResult::flush() { growing_->flush(); }

void CorrelationResult::share() {
  show_to_root(ranks_, file_.file());
  if (ranks_.is_root()) reader_ = std::make_unique<File>(File::open_to_read(file_.partial()));
}

void CorrelationResult::close(const Attributes& of_live_stream) {
  if (growing_) growing_->close(of_live_stream);
  reader_.reset();
}

}  // namespace halocorr
