#pragma once

#include <optional>
#include <vector>

#include "io/hdf5/library.hpp"
#include "runtime/buffer.hpp"

namespace halocorr::hdf5 {

/// The first `size` bytes of a scratch buffer, which grows if it must.
inline Bytes at_least(std::vector<std::byte>& buffer, std::size_t size) {
  if (buffer.size() < size) {
    buffer = std::vector<std::byte>();
    buffer.resize(size + size / 64);
  }
  return std::span(buffer).first(size);
}

/// HDF5's shuffle and gzip filters, undone without HDF5 and so on any thread.
class ChunkCodec {
 public:
  /// Absent if the dataset that was created with these properties has any other filter.
  static std::optional<ChunkCodec> of(const Check& check, hid_t creation, Index sample_bytes);

  /// Turns a stored chunk into `samples`. Bit n of `skipped` says that filter n was not applied to
  /// this chunk. Returns false if the chunk is damaged.
  [[nodiscard]] bool decode(ConstBytes stored, unsigned skipped, Bytes samples) const;

 private:
  Index sample_bytes_ = 0;
  unsigned shuffle_bit_ = 0;
  unsigned deflate_bit_ = 0;
};

}  // namespace halocorr::hdf5
