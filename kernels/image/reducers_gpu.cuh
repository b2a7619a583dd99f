#pragma once

#include "kernels/common/warp.cuh"
#include "kernels/image/machine_gpu.cuh"

// How a warp reduces its values. All its threads make every call together.

namespace halocorr::image::detail {

/// Warps seldom combine their values here, so the code for it is kept short.
constexpr int rolled = 1;

/// A thread's values are in the order of their pixels, so of equal ones the first is kept.
__device__ __forceinline__ Extremes thread_extremes(Index first_pixel, const Values& values) {
  Extremes own = Extremes::none();
  int lowest = 0;
  int highest = 0;
  unrolled([&](int i) {
    const bool is_lower = is_finite(values[i]) & (values[i] < own.min);
    const bool is_higher = is_finite(values[i]) & (values[i] > own.max);
    own.min = is_lower ? values[i] : own.min;
    own.max = is_higher ? values[i] : own.max;
    lowest = is_lower ? i : lowest;
    highest = is_higher ? i : highest;
  });
  if (own.min > own.max) return Extremes::none();
  return {own.min, own.max, first_pixel + Batch::offset(lowest),
          first_pixel + Batch::offset(highest)};
}

__device__ __forceinline__ Extremes warp_extremes(Extremes own) {
  return across_warp<rolled>(own, [](Extremes a, const Extremes& b) {
    a.add(b);
    return a;
  });
}

inline __device__ __noinline__ void add_units(ExactSum& sum, Window window, std::int64_t upper,
                                              std::int64_t lower) {
  upper = warp_sum<rolled>(upper);
  lower = warp_sum<rolled>(lower);
  if (leads_warp()) window.add_to(sum, upper, lower);
}

/// A thread's share of a sum, on its way to the block's.
struct WindowSum {
  /// A warp's units have room for this many.
  static constexpr int most_batches = (1 << 18) / 32 / thread_pixels;

  Window window;
  std::int64_t upper = 0;
  std::int64_t lower = 0;

  /// Leaves in `values` what lies below the window, and says whether the warp has any such.
  __device__ __forceinline__ bool absorb(Values& values) {
    double high = window.bias(0);
    double low = window.bias(1);
    std::uint64_t bits_left = 0;
    unrolled([&](int i) {
      values[i] = Window::absorb(low, Window::absorb(high, values[i]));
      bits_left |= from_bits<std::uint64_t>(values[i]);
    });
    upper += window.units(high, 0);
    lower += window.units(low, 1);
    return __any_sync(whole_warp, from_bits<double>(bits_left) != 0) != 0;
  }

  /// Drops what lies below the window. Each value is rounded by itself, as by `Window::split`, so
  /// their order does not matter.
  __device__ __forceinline__ void add_rounded(const Values& values) {
    double high = window.bias(0);
    const double low = window.bias(1);
    std::uint64_t bits = 0;
    unrolled(
        [&](int i) { bits += from_bits<std::uint64_t>(low + Window::absorb(high, values[i])); });
    upper += window.units(high, 0);
    lower += static_cast<std::int64_t>(bits - thread_pixels * from_bits<std::uint64_t>(low));
  }

  __device__ __forceinline__ void flush(ExactSum& sum) {
    add_units(sum, window, upper, lower);
    upper = lower = 0;
  }
};

/// What a block has gathered, in shared memory.
struct BlockSummary {
  ExactSum sum;
  std::array<Extremes, block_threads / 32> extremes;
};

/// Most batches hold no NaN, no new extreme and nothing below the window, and take the short way.
class Summariser {
 public:
  __device__ Summariser(BlockSummary& block, const SummaryRequest& request)
      : block_(block), request_(request) {}

  __device__ __forceinline__ void take(Index first_pixel, Values& values) {
    bool within = true;
    unrolled([&](int i) { within &= values[i] >= least_ && values[i] <= greatest_; });
    if (__all_sync(whole_warp, within) == 0) sift(first_pixel, values);
    if (!request_.with_sum) return;
    finite_ += thread_pixels;
    if (sum_.absorb(values)) add_rest(values);
    if (++batches_ == WindowSum::most_batches) flush();
  }

  __device__ __forceinline__ void flush() {
    sum_.flush(block_.sum);
    const Index finite = warp_sum<rolled>(Index{finite_});
    if (leads_warp()) AddAtomically{}(request_.out->finite, finite);
    finite_ = batches_ = 0;
  }

 private:
  /// Turns values that are not finite into zeros, which do not count.
  __device__ __forceinline__ void sift(Index first_pixel, Values& values) {
    bool beyond = false;
    unrolled([&](int i) { beyond |= values[i] < least_ || values[i] > greatest_; });
    if (__any_sync(whole_warp, beyond) != 0) widen(first_pixel, values);
    if (!request_.with_sum) return;
    unrolled([&](int i) {
      const bool counts = !std::isnan(values[i]);
      finite_ -= counts ? 0 : 1;
      values[i] = counts ? values[i] : 0;
    });
  }

  /// Notes new extremes, and takes out of `values` those that no window holds.
  __device__ __forceinline__ void widen(Index first_pixel, Values& values) {
    Extremes own = thread_extremes(first_pixel, values);
    bool unusual = false;
    unrolled([&](int i) { unusual |= std::fabs(values[i]) >= Window::too_large; });
    if (unusual)
      unrolled([&](int i) { values[i] = set_aside(values[i], block_.sum, *request_.out); });
    Extremes& known = block_.extremes[threadIdx.x / 32];
    own.add(known);
    own = warp_extremes(own);
    __syncwarp();
    if (leads_warp()) known = own;
    __syncwarp();
    least_ = own.least();
    greatest_ = own.greatest();
    const Window window = own.window();
    if (window.exponent == sum_.window.exponent) return;
    sum_.flush(block_.sum);
    sum_.window = window;
  }

  /// What is left to add of `value`.
  static __device__ __noinline__ double set_aside(double value, ExactSum& sum, Summary& out) {
    if (!(std::fabs(value) >= Window::too_large)) return value;
    if (is_finite(value)) {
      sum.add(value);
      return 0;
    }
    AddAtomically{}(value > 0 ? out.plus_infinite : out.minus_infinite, 1);
    return no_value;
  }

  __device__ __forceinline__ void add_rest(Values& values) {
    for (bool more = true; more;) {
      double largest = 0;
      unrolled([&](int i) { largest = std::fmax(largest, std::fabs(values[i])); });
      WindowSum rest{Window::around(
          across_warp<rolled>(largest, [](double a, double b) { return std::fmax(a, b); }))};
      more = rest.absorb(values);
      rest.flush(block_.sum);
    }
  }

  BlockSummary& block_;
  const SummaryRequest& request_;
  double least_ = infinity;
  double greatest_ = -infinity;
  WindowSum sum_{Window::around(0)};
  int finite_ = 0;
  int batches_ = 0;
};

}  // namespace halocorr::image::detail
