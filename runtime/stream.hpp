#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/buffer.hpp"
#include "runtime/gpu.hpp"
#include "runtime/handle.hpp"

namespace halocorr {

class ThreadPool;

enum class Device : std::uint8_t { cpu, gpu };

constexpr std::string_view name_of(Device device) { return device == Device::gpu ? "gpu" : "cpu"; }

/// Where kernels run, one after another. On the CPU a kernel has finished when its call returns;
/// on a GPU, when `synchronize` does.
class Stream {
 public:
  /// A stream whose kernels run on `workers`.
  explicit Stream(ThreadPool& workers) : workers_(&workers) {}

  /// A stream on the calling thread's current GPU.
  static Stream on_gpu();

  /// Puts its work into a CUDA stream of the caller's, which must outlast it, on the calling
  /// thread's current GPU. Null is the default stream.
  static Stream borrow(CUstream_st* native);

  [[nodiscard]] Device device() const { return drained_ ? Device::gpu : Device::cpu; }

  /// Where a kernel's arguments must be.
  [[nodiscard]] Memory memory() const { return drained_ ? Memory::gpu : Memory::host; }

  [[nodiscard]] ThreadPool& workers() const { return *workers_; }
  [[nodiscard]] CUstream_st* native() const { return native_; }

  /// Copies all of `from` to the start of `to`, within or between the host and this device.
  void copy(Bytes to, ConstBytes from) const;

  /// Sets memory on this device to zero.
  void clear(Bytes bytes) const;

  void synchronize() const;

 private:
  Stream() = default;

  ThreadPool* workers_ = nullptr;
  CUstream_st* native_ = nullptr;
  Handle<CUstream_st*, gpu::destroy_stream> owned_;
  Handle<CUevent_st*, gpu::destroy_event> drained_;
};

/// The moment at which a GPU stream reached a point in its work.
class Timestamp {
 public:
  void record(const Stream& stream);

  /// Returns once the stream has reached the point, or at once if none was recorded.
  void wait() const;

  /// Valid once the stream has been synchronised.
  [[nodiscard]] double seconds_since(const Timestamp& earlier) const;

 private:
  Handle<CUevent_st*, gpu::destroy_event> event_;
};

}  // namespace halocorr
