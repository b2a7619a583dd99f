#pragma once

#include <array>
#include <cstdint>

#include "runtime/stored_numbers.hpp"

// How GPU threads combine their values.

namespace halocorr {

inline constexpr int warp_threads = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFF;

__device__ __forceinline__ int lane_index() { return static_cast<int>(threadIdx.x % warp_threads); }

__device__ __forceinline__ bool leads_warp() { return threadIdx.x % warp_threads == 0; }

/// Gives every thread of a warp what `combine` makes of the values of all. `Unrolled` of the five
/// rounds are written out, which trades code for time.
template <int Unrolled = 5, typename T, typename Combine>
__device__ __forceinline__ T across_warp(T value, const Combine& combine) {
#pragma unroll Unrolled
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    auto words = from_bits<std::array<int, sizeof(T) / sizeof(int)>>(value);
#pragma unroll
    for (int& word : words) word = __shfl_xor_sync(whole_warp, word, distance);
    value = combine(value, from_bits<T>(words));
  }
  return value;
}

template <int Unrolled = 5, typename T>
__device__ __forceinline__ T warp_sum(T value) {
  return across_warp<Unrolled>(value, [](T a, T b) { return a + b; });
}

struct AddAtomically {
  __device__ __forceinline__ void operator()(std::int64_t& total, std::int64_t value) const {
    if (value == 0) return;
    atomicAdd(reinterpret_cast<unsigned long long*>(&total),
              static_cast<unsigned long long>(value));
  }
};

}  // namespace halocorr
