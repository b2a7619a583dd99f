#include "io/hdf5/chunk_codec.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <new>

namespace halocorr::hdf5 {
namespace {

bool inflate(ConstBytes stored, Bytes plain) {
  const Handle<libdeflate_decompressor*, libdeflate_free_decompressor> decompressor(
      libdeflate_alloc_decompressor());
  if (!decompressor) throw std::bad_alloc();
  return libdeflate_zlib_decompress(decompressor.get(), stored.data(), stored.size(), plain.data(),
                                    plain.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

/// A shuffled chunk holds the first byte of every sample, then the second, and so on.
template <Index Size>
void unshuffle(const std::byte* __restrict planes, std::byte* __restrict samples, Index count) {
  for (Index i = 0; i < count; ++i) {
    for (Index byte = 0; byte < Size; ++byte) samples[i * Size + byte] = planes[byte * count + i];
  }
}

/// With the size known to the compiler, the loop vectorises.
template <Index Size = 16>
void unshuffle_any(ConstBytes planes, Bytes samples, Index size) {
  if (size == Size) {
    unshuffle<Size>(planes.data(), samples.data(), std::ssize(samples) / Size);
  } else if constexpr (Size > 1) {
    unshuffle_any<Size / 2>(planes, samples, size);
  }
}

}  // namespace

std::optional<ChunkCodec> ChunkCodec::of(const Check& check, hid_t creation, Index sample_bytes) {
  ChunkCodec codec;
  codec.sample_bytes_ = sample_bytes;
  const auto filters = static_cast<unsigned>(check(H5Pget_nfilters(creation)));
  for (unsigned i = 0; i < filters; ++i) {
    std::size_t count = 1;
    unsigned parameter = 0;
    const H5Z_filter_t filter =
        check(H5Pget_filter2(creation, i, nullptr, &count, &parameter, 0, nullptr, nullptr));
    if (filter == H5Z_FILTER_SHUFFLE && i == 0 && parameter == sample_bytes) {
      codec.shuffle_bit_ = 1U << i;
    } else if (filter == H5Z_FILTER_DEFLATE && i + 1 == filters) {
      codec.deflate_bit_ = 1U << i;
    } else {
      return std::nullopt;
    }
  }
  return codec;
}

bool ChunkCodec::decode(ConstBytes stored, unsigned skipped, Bytes samples) const {
  const bool shuffled = (shuffle_bit_ & ~skipped) != 0;
  const bool deflated = (deflate_bit_ & ~skipped) != 0;
  if (deflated && !shuffled) return inflate(stored, samples);

  if (deflated) {
    thread_local std::vector<std::byte> buffer;
    const Bytes inflated = at_least(buffer, samples.size());
    if (!inflate(stored, inflated)) return false;
    stored = inflated;
  }
  if (stored.size() != samples.size()) return false;
  unshuffle_any(stored, samples, shuffled ? sample_bytes_ : 1);
  return true;
}

}  // namespace halocorr::hdf5
