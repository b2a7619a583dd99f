#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "runtime/geometry.hpp"
#include "runtime/gpu.hpp"
#include "runtime/handle.hpp"

namespace halocorr {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

enum class Memory : std::uint8_t {
  host,
  pinned,  ///< Host memory that the current GPU can copy from and to while it computes.
  gpu,
};

/// Owns uninitialised memory. Host memory starts on a page, GPU memory on a multiple of 256.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Memory memory, Index size);

  [[nodiscard]] std::byte* data() const { return host_ ? host_.get() : gpu_.get(); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Bytes bytes() const { return {data(), static_cast<std::size_t>(size_)}; }

  /// Turns `Memory::host` into `Memory::pinned`, and leaves any other as it is.
  void pin();

 private:
  struct Unmap {
    std::size_t size;
    bool pinned;
    void operator()(std::byte* memory) const noexcept;
  };

  Index size_ = 0;
  std::unique_ptr<std::byte, Unmap> host_;
  Handle<std::byte*, gpu::release> gpu_;
};

}  // namespace halocorr
