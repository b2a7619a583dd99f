#pragma once

#include "kernels/common/launch.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/correlation/backends.hpp"

// How a warp loads samples and multiplies them on the tensor cores.

namespace halocorr::correlation {

__device__ __forceinline__ SamplePair load_pair(const SamplePair* pair) {
  return from_bits<SamplePair>(__ldg(reinterpret_cast<const unsigned*>(pair)));
}

/// The segments of either kind of tile, from one of them on. A kernel starts all its loads before
/// it takes a difference from any.
template <typename Tile>
struct SegmentCursor;

template <>
struct SegmentCursor<SegmentTile> {
  struct Loaded {
    unsigned early;
    unsigned late;

    [[nodiscard]] __device__ __forceinline__ double a() const {
      return from_bits<SamplePair>(early).a - from_bits<SamplePair>(late).a;
    }
    [[nodiscard]] __device__ __forceinline__ double b() const {
      return from_bits<SamplePair>(early).b - from_bits<SamplePair>(late).b;
    }
  };

  const unsigned* start;
  int period;
  unsigned absent;  ///< Stands in for both samples where there are none. It is not clipped.

  __device__ __forceinline__ SegmentCursor(const SegmentTile& tile, Index segment, int width)
      : start(reinterpret_cast<const unsigned*>(tile.samples.data()) + segment * 2 * width),
        period(width),
        absent(static_cast<std::uint16_t>(tile.lowest_a + 1) |
               static_cast<unsigned>(tile.lowest_b + 1) << 16U) {}

  __device__ __forceinline__ void advance(int segments, int positions = 0) {
    start += segments * 2 * period + positions;
  }

  [[nodiscard]] __device__ __forceinline__ Loaded load(int segment, int position,
                                                       bool exists) const {
    const unsigned* const sample = start + (2 * segment * period + position);
    return {exists ? __ldg(sample) : absent, exists ? __ldg(sample + period) : absent};
  }
};

template <>
struct SegmentCursor<ResampledTile> {
  struct Loaded {
    float2 difference;

    [[nodiscard]] __device__ __forceinline__ double a() const { return difference.x; }
    [[nodiscard]] __device__ __forceinline__ double b() const { return difference.y; }
  };

  const float2* start;
  int period;

  __device__ __forceinline__ SegmentCursor(const ResampledTile& tile, Index segment, int width)
      : start(reinterpret_cast<const float2*>(tile.differences.data()) + segment * width),
        period(width) {}

  __device__ __forceinline__ void advance(int segments, int positions = 0) {
    start += segments * period + positions;
  }

  [[nodiscard]] __device__ __forceinline__ Loaded load(int segment, int position,
                                                       bool exists) const {
    return {exists ? __ldg(start + (segment * period + position)) : float2{}};
  }
};

/// A lane's part of an 8x8 matrix on the FP64 tensor cores, which add up the outer products of two
/// vectors of eight for four segments at a time. Lane 4 g + k supplies element g of both vectors
/// for segment k, and holds the sums in row g and columns 2 k and 2 k + 1.
struct Fragment {
  double sums[2];

  __device__ __forceinline__ void add(double row, double col) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#error "halocorr needs compute capability 8.0 or later: see CMAKE_CUDA_ARCHITECTURES"
#elif defined(__CUDA_ARCH__)
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sums[0]), "+d"(sums[1])
                 : "d"(row), "d"(col));
#endif
  }
};

/// `add` for two fragments with their columns in common, which Hopper does in the time of one.
__device__ __forceinline__ void add_to_both(Fragment& upper, Fragment& lower, double upper_row,
                                            double lower_row, double col) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, "
      "%2, %3};"
      : "+d"(upper.sums[0]), "+d"(upper.sums[1]), "+d"(lower.sums[0]), "+d"(lower.sums[1])
      : "d"(upper_row), "d"(lower_row), "d"(col));
#else
  upper.add(upper_row, col);
  lower.add(lower_row, col);
#endif
}

/// The same for eight segments: `x` is for segment k, and `y` for k + 4.
__device__ __forceinline__ void add_to_both(Fragment& upper, Fragment& lower, double2 upper_row,
                                            double2 lower_row, double2 col) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+d"(upper.sums[0]), "+d"(upper.sums[1]), "+d"(lower.sums[0]), "+d"(lower.sums[1])
      : "d"(upper_row.x), "d"(lower_row.x), "d"(upper_row.y), "d"(lower_row.y), "d"(col.x),
        "d"(col.y));
#else
  add_to_both(upper, lower, upper_row.x, lower_row.x, col.x);
  add_to_both(upper, lower, upper_row.y, lower_row.y, col.y);
#endif
}

/// The inverse of `pair_index`: the smaller of the two, and the larger.
__device__ __forceinline__ int2 pair_at(int index) {
  const int larger = static_cast<int>((sqrtf(8.0F * static_cast<float>(index) + 1.5F) - 1) / 2);
  return {index - static_cast<int>(pair_count(larger)), larger};
}

}  // namespace halocorr::correlation
