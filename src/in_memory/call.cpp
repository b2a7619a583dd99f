#include "src/in_memory/call.hpp"

#include <numeric>
#include <utility>

#include "runtime/compose.hpp"
#include "runtime/current_gpu.hpp"
#include "runtime/text.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr::in_memory {
namespace {

Memory memory_of(Device device) { return device == Device::gpu ? Memory::gpu : Memory::host; }

Index product_of(std::span<const Index> sides) {
  return std::accumulate(sides.begin(), sides.end(), Index{1}, std::multiplies());
}

/// Larger bands gain no speed, unless their halos are tall.
Index usual_bytes(Device device) { return Index{device == Device::gpu ? 1024 : 128} << 20; }

/// A band of so many halos reads little twice.
constexpr Index halos_in_band = 12;

}  // namespace

Index Call::bytes_for(Range rows, const BandWork& work) const {
  Band counter(stream_);
  work(rows, counter);
  return counter.arena().used();
}

// A band in the middle has both of its halos.
Index Call::bytes_in_middle(const Bands& bands, Index multiples, const BandWork& work) const {
  const Index rows = std::min(multiples * bands.multiple, bands.rows);
  const Index first = round_down((bands.rows - rows) / 2, bands.multiple);
  return bytes_for({first, first + rows}, work);
}

void Call::require_memory(Index bytes) const {
  if (!memory_ || bytes <= *memory_) return;
  throw InputError(compose("`memory` {} is too small for this call. Give {} or more.",
                           format_bytes_below(*memory_, bytes), format_bytes(bytes)));
}

Index Call::rows_in_band(const Bands& bands, const BandWork& work) const {
  // Heights are counted in multiples.
  const auto bytes_of = [&](Index height) { return bytes_in_middle(bands, height, work); };
  const auto tallest_within = [&](Index bytes, Index tallest) {
    if (bytes_of(tallest) <= bytes) return tallest;
    Index fitting = 0;
    while (tallest - fitting > 1) {
      const Index middle = std::midpoint(fitting, tallest);
      (bytes_of(middle) <= bytes ? fitting : tallest) = middle;
    }
    return fitting;
  };

  const Index tallest = ceil_div(std::min(bands.rows, bands.most), bands.multiple);
  Index height = std::clamp<Index>(std::max(tallest_within(usual_bytes(stream_.device()), tallest),
                                            ceil_div(halos_in_band * bands.halo, bands.multiple)),
                                   1, tallest);
  if (memory_) height = tallest_within(*memory_, height);
  if (height == 0) require_memory(bytes_of(1));
  if (stream_.device() == Device::gpu && bytes_of(height) > scratch_bytes_) {
    // Where not even one row fits, the allocation says so.
    if (const std::optional<Index> free = free_gpu_bytes())
      height = std::max<Index>(1, tallest_within((*free + scratch_bytes_) / 4 * 3, height));
  }
  return height * bands.multiple;
}

void Call::for_each_band(const Bands& bands, const BandWork& work) {
  if (bands.rows == 0) return;
  if (rehearsed_bytes_) {
    rehearsed_bytes_ = std::max(*rehearsed_bytes_, bytes_in_middle(bands, 1, work));
    return;
  }
  const Index height = rows_in_band(bands, work);
  const Index count = ceil_div(bands.rows, height);
  for (Index index = 0; index < count; ++index) {
    // Waiting here gives an interruption its chance.
    if (index > 0) stream_.synchronize();
    const Range rows = Range{0, bands.rows}.piece(index, height);
    if (const Index bytes = bytes_for(rows, work); bytes > scratch_bytes_) {
      scratch_.reset();
      scratch_bytes_ = 0;
      scratch_ = allocate(stream_.device(), bytes);
      scratch_bytes_ = bytes;
    }
    Band band(stream_, workers_, Bytes(scratch_.get(), scratch_bytes_));
    work(rows, band)();
    band.deliver();
  }
}

void Call::rehearse(const std::function<void()>& passes) {
  if (!memory_) return;
  rehearsed_bytes_ = 0;
  passes();
  require_memory(std::exchange(rehearsed_bytes_, std::nullopt).value_or(0));
}

Planes Call::add_result(const std::string& name, SampleType type, const std::vector<Index>& shape) {
  return {room_for_result(name, type, shape), product_of(std::span(shape).first(shape.size() - 2)),
          shape[shape.size() - 2], shape.back() * size_of(type), results_device_};
}

void Call::add_result(const std::string& name, SampleType type, const std::vector<Index>& shape,
                      ConstBytes values) {
  const Bytes room(room_for_result(name, type, shape), product_of(shape) * size_of(type));
  if (room.size() != values.size()) throw std::logic_error(name + " does not have its shape");
  stream_.copy(room, values);
}

Call::Block Call::allocate(Device device, Index bytes) {
  const auto buffer = std::make_shared<Buffer>(memory_of(device), bytes);
  return {buffer, buffer->data()};
}

std::pair<Call::Block, Planes> Call::allocate_plane(Index rows, Index row_bytes) {
  const Block block = allocate(results_device_, rows * row_bytes);
  return {block, {block.get(), 1, rows, row_bytes, results_device_}};
}

Call::Block Call::upload(ConstBytes bytes) {
  Block block = allocate(stream_.device(), std::max<Index>(1, std::ssize(bytes)));
  stream_.copy({block.get(), bytes.size()}, bytes);
  return block;
}

std::vector<std::byte> Call::download(const Array& array) {
  std::vector<std::byte> samples(array.shape.rows * array.row_bytes());
  if (array.device == Device::cpu) {
    ThreadPool alone(0);
    const Stream on_host(alone);
    Band(on_host, alone, {}).copy(array, samples);
    return samples;
  }
  const Block room = array.is_dense() ? nullptr : allocate(Device::gpu, std::ssize(samples));
  Band band(stream_, workers_, room ? Bytes(room.get(), samples.size()) : Bytes());
  stream_.copy(samples, {band.read_dense(array).data, samples.size()});
  stream_.synchronize();
  return samples;
}

std::byte* Call::room_for_result(const std::string& name, SampleType type,
                                 const std::vector<Index>& shape) {
  results_[name] = Buffer(memory_of(results_device_), product_of(shape) * size_of(type));
  return results_[name].data();
}

std::optional<Index> Call::free_gpu_bytes() const { return gpu::free_bytes(); }

}  // namespace halocorr::in_memory
