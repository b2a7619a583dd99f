#include "runtime/stream.hpp"

#include <algorithm>
#include <stdexcept>

#include "runtime/interruption.hpp"

namespace halocorr {

using Event = Handle<CUevent_st*, gpu::destroy_event>;

Stream Stream::on_gpu() {
  Handle<CUstream_st*, gpu::destroy_stream> owned(gpu::create_stream());
  Stream stream = borrow(owned.get());
  stream.owned_ = std::move(owned);
  return stream;
}

Stream Stream::borrow(CUstream_st* native) {
  Stream stream;
  stream.native_ = native;
  stream.drained_ = Event(gpu::create_event());
  return stream;
}

void Stream::copy(Bytes to, ConstBytes from) const {
  if (to.size() < from.size()) throw std::invalid_argument("a copy is larger than its destination");
  if (from.empty()) return;
  if (device() == Device::gpu) {
    gpu::copy(to.data(), from.data(), std::ssize(from), native());
  } else {
    std::ranges::copy(from, to.begin());
  }
}

void Stream::clear(Bytes bytes) const {
  if (device() == Device::gpu) {
    gpu::clear(bytes.data(), std::ssize(bytes), native());
  } else {
    std::ranges::fill(bytes, std::byte{0});
  }
}

void Stream::synchronize() const {
  if (device() == Device::cpu) return;
  gpu::record(drained_.get(), native());
  gpu::wait_for(drained_.get());
  Interruption::poll();
}

void Timestamp::record(const Stream& stream) {
  if (!event_) event_ = Event(gpu::create_event());
  gpu::record(event_.get(), stream.native());
}

void Timestamp::wait() const {
  if (event_) gpu::wait_for(event_.get());
}

double Timestamp::seconds_since(const Timestamp& earlier) const {
  return gpu::seconds_between(earlier.event_.get(), event_.get());
}

}  // namespace halocorr
