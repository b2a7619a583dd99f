#pragma once

#include <cuda_fp16.h>

#include "kernels/coherence/backends.hpp"

// How a GPU thread reads its column: eight rows at a time, so that many loads are in flight and a
// branch on the sample type is taken once for all eight. A warp reads along a row.

namespace halocorr::coherence {

inline constexpr int chunk_rows = 8;

/// Bit t speaks for row t of a chunk.
using RowBits = unsigned;

__device__ __forceinline__ bool has_row(RowBits bits, int t) { return (bits >> t & 1U) != 0; }

/// A range of a block's own rows, which 32 bits can count.
struct BlockRows {
  int begin = 0;
  int end = 0;

  BlockRows() = default;
  __device__ explicit BlockRows(Range rows)
      : begin(static_cast<int>(rows.begin)), end(static_cast<int>(rows.end)) {}

  /// The rows of the chunk starting at `first` that lie in the range.
  [[nodiscard]] __device__ __forceinline__ RowBits in_chunk(int first) const {
    const auto bit = [&](int row) { return 1U << min(max(row - first, 0), chunk_rows); };
    return bit(end) - bit(begin);
  }
};

/// The sums of eight consecutive rows. Those of a void row are zero.
struct Chunk {
  Sums sums[chunk_rows];
  RowBits valid;
};

/// Where a chunk is, counted along the rows, and which of its rows exist.
struct ChunkPlace {
  Index index;
  Index stride;
  RowBits live;

  /// Calls `access(t, address)` for the rows that exist.
  template <typename T, typename Access>
  __device__ __forceinline__ void for_live_rows(T* data, const Access& access) const {
    T* address = data + index;
#pragma unroll
    for (int t = 0; t < chunk_rows; ++t) {
      if (has_row(live, t)) access(t, address);
      address += stride;
      // Opaque, or the compiler forms each address anew, at six times the cost of this addition.
      asm volatile("" : "+l"(address));
    }
  }
};

/// Complex samples whose loads have been issued, and need not have arrived.
struct StoredSamples {
  uint2 bits[chunk_rows];

  __device__ __forceinline__ void fetch(const RasterView& raster, ChunkPlace place) {
    for (uint2& sample : bits) sample = {};
    if (raster.encoding.type == SampleType::complex64) {
      place.for_live_rows(reinterpret_cast<const uint2*>(raster.data),
                          [&](int t, const uint2* sample) { bits[t] = __ldg(sample); });
    } else if (raster.encoding.type == SampleType::complex128) {
      place.for_live_rows(reinterpret_cast<const double2*>(raster.data), [&](int t, auto* sample) {
        const auto* const bytes = reinterpret_cast<const std::byte*>(sample);
        bits[t] = from_bits<uint2>(load_parts<double>(bytes, 0, raster.encoding.big_endian));
      });
    } else {
      place.for_live_rows(reinterpret_cast<const unsigned*>(raster.data),
                          [&](int t, const unsigned* sample) { bits[t].x = __ldg(sample); });
    }
  }

  /// Turns `bits` into those of two float32.
  __device__ __forceinline__ void decode(const Encoding& encoding) {
    if (encoding.type == SampleType::cint16 || encoding.type == SampleType::complex32) {
      const unsigned order = encoding.big_endian ? 0x2301 : 0x3210;
      for (uint2& sample : bits) sample.x = __byte_perm(sample.x, 0, order);
    }
    if (encoding.type == SampleType::cint16) {
      for (uint2& sample : bits) {
        const auto parts = from_bits<short2>(sample.x);
        sample = from_bits<uint2>(make_float2(parts.x, parts.y));
      }
    } else if (encoding.type == SampleType::complex32) {
      for (uint2& sample : bits) {
        sample = from_bits<uint2>(make_float2(__half2float(__ushort_as_half(sample.x & 0xFFFFU)),
                                              __half2float(__ushort_as_half(sample.x >> 16U))));
      }
    } else if (encoding.type == SampleType::complex64 && encoding.big_endian) {
      for (uint2& sample : bits) sample = {swap_bytes(sample.x), swap_bytes(sample.y)};
    }
    if (marks_complex_samples(encoding.no_data)) {
      const Complex marker = complex_marker(encoding.no_data);
      for (uint2& sample : bits) {
        sample = from_bits<uint2>(unless_marked(from_bits<Complex>(sample), marker));
      }
    }
  }

  __device__ __forceinline__ Complex operator[](int t) const { return from_bits<Complex>(bits[t]); }
};

/// Whether a sample is not finite, or part of a run of zeros.
__device__ __forceinline__ bool is_void(const RasterView& image, Index row, Index col) {
  const Index index = row * image.pitch() + col;
  const Complex value = load_complex(image, index);
  if (!is_zero(value)) return !is_finite(value);
  return (col > 0 && is_zero(load_complex(image, index - 1))) ||
         (col + 1 < image.shape.cols && is_zero(load_complex(image, index + 1)));
}

/// Calls `use(t, value)` for the rows of a mask or phase raster; rows that do not exist read as 0.
template <typename Use>
__device__ __forceinline__ void for_real_rows(const RasterView& raster, ChunkPlace place,
                                              const Use& use) {
  double values[chunk_rows] = {};
  visit_real_type(raster.encoding.type, [&](auto number) {
    using Number = decltype(number);
    place.for_live_rows(reinterpret_cast<const Number*>(raster.data), [&](int t, auto* sample) {
      const auto* const bytes = reinterpret_cast<const std::byte*>(sample);
      values[t] = static_cast<double>(load_number<Number>(bytes, 0, raster.encoding.big_endian));
    });
  });
#pragma unroll
  for (int t = 0; t < chunk_rows; ++t) use(t, unless_marked(values[t], raster.encoding.no_data));
}

/// Whether a tile's samples can be used as they are stored, with no mask or phase to apply.
__device__ __forceinline__ bool is_plain(const SlcTile& tile) {
  const auto is_native = [](const Encoding& encoding) {
    return encoding.type == SampleType::complex64 && !encoding.big_endian &&
           !marks_complex_samples(encoding.no_data);
  };
  return is_native(tile.reference.encoding) && is_native(tile.secondary.encoding) && !tile.mask &&
         !tile.phase;
}

/// Whether all of a chunk's powers are positive and finite. Their bits are in the same order as
/// their values, with NaN last, and integers can be compared three at a time.
__device__ __forceinline__ bool has_ordinary_powers(const Chunk& chunk) {
  unsigned least = ~0U;
  unsigned most = 0;
  for (const Sums& sums : chunk.sums) {
    least = __vimin3_u32(least, __float_as_uint(sums.p), __float_as_uint(sums.q));
    most = __vimax3_u32(most, __float_as_uint(sums.p), __float_as_uint(sums.q));
  }
  return least > 0 && most <= __float_as_uint(largest_float);
}

/// One column of a tile's samples. `fetch` starts the loads of a chunk and `take` completes them;
/// other work can go in between.
class SampleColumn {
 public:
  __device__ SampleColumn(const SlcTile& tile, Index col)
      : tile_(tile), col_(col), is_plain_(is_plain(tile)) {}

  /// `row` counts from the start of the tile.
  __device__ __forceinline__ void fetch(Index row, RowBits live) {
    row_ = row;
    live_ = live;
    reference_.fetch(tile_.reference, place(tile_.reference));
    secondary_.fetch(tile_.secondary, place(tile_.secondary));
  }

  __device__ __forceinline__ Chunk take() {
    if (!is_plain_) {
      reference_.decode(tile_.reference.encoding);
      secondary_.decode(tile_.secondary.encoding);
    }
    Chunk chunk;
    chunk.valid = live_;
#pragma unroll
    for (int t = 0; t < chunk_rows; ++t) chunk.sums[t] = products(reference_[t], secondary_[t]);
    if (live_ != 0 && !has_ordinary_powers(chunk)) {
      chunk.valid &= ~void_rows(chunk);
    } else if (is_plain_) {
      return chunk;
    }

    if (tile_.mask) {
      for_real_rows(tile_.mask, place(tile_.mask), [&](int t, double value) {
        if (!mask_keeps(value)) chunk.valid &= ~(1U << t);
      });
    }
    if (tile_.phase) {
      for_real_rows(tile_.phase, place(tile_.phase), [&](int t, double radians) {
        if (!is_finite(radians)) chunk.valid &= ~(1U << t);
        chunk.sums[t] = without_phase(chunk.sums[t], radians);
      });
    }
    if (chunk.valid != (1U << chunk_rows) - 1) {
#pragma unroll
      for (int t = 0; t < chunk_rows; ++t) {
        if (!has_row(chunk.valid, t)) chunk.sums[t] = {};
      }
    }
    return chunk;
  }

 private:
  __device__ __forceinline__ ChunkPlace place(const RasterView& raster) const {
    return {row_ * raster.pitch() + col_, raster.pitch(), live_};
  }

  /// Positive, finite powers prove a sample valid. Only the rare others get the full rule.
  __device__ __forceinline__ RowBits void_rows(const Chunk& chunk) const {
    RowBits voids = 0;
    RowBits doubtful = 0;
#pragma unroll
    for (int t = 0; t < chunk_rows; ++t) {
      const Sums sums = chunk.sums[t];
      if (isnan(sums.p + sums.q)) voids |= 1U << t;
      if (!(fminf(sums.p, sums.q) > 0 && sums.p + sums.q <= largest_float)) doubtful |= 1U << t;
    }
    for (RowBits rest = doubtful & live_ & ~voids; rest != 0; rest &= rest - 1) {
      const int t = __ffs(static_cast<int>(rest)) - 1;
      if (is_void(tile_.reference, row_ + t, col_) || is_void(tile_.secondary, row_ + t, col_)) {
        voids |= 1U << t;
      }
    }
    return voids;
  }

  const SlcTile& tile_;
  Index col_;
  bool is_plain_;
  Index row_ = 0;
  RowBits live_ = 0;
  StoredSamples reference_;
  StoredSamples secondary_;
};

/// One column of the cells that `sum_cells_on_gpu` stored, read like a `SampleColumn`.
class CellColumn {
 public:
  __device__ CellColumn(const View2D<const Sums>& cells, Index col) : cells_(cells), col_(col) {}

  __device__ __forceinline__ void fetch(Index row, RowBits live) {
    for (Sums& sums : stored_) sums = {0, 0, void_cell_power, 0};
    const ChunkPlace place{row * cells_.shape.cols + col_, cells_.shape.cols, live};
    place.for_live_rows(reinterpret_cast<const float4*>(cells_.data),
                        [&](int t, auto* cell) { stored_[t] = from_bits<Sums>(__ldg(cell)); });
  }

  __device__ __forceinline__ Chunk take() const {
    Chunk chunk{};
#pragma unroll
    for (int t = 0; t < chunk_rows; ++t) {
      if (stored_[t].p == void_cell_power) continue;
      chunk.sums[t] = stored_[t];
      chunk.valid |= 1U << t;
    }
    return chunk;
  }

 private:
  const View2D<const Sums>& cells_;
  Index col_;
  Sums stored_[chunk_rows];
};

}  // namespace halocorr::coherence
