#pragma once

#include <array>
#include <bit>
#include <type_traits>

#include "kernels/match/transform_steps.hpp"

// The mean and spread of the picture under each position, and from those and the correlation, the
// estimates of `zncc` and `ssd` with a bound on their error.

namespace halocorr::match {

/// `T` is a number, or on the CPU a vector of them.
template <typename T>
struct alignas(2 * sizeof(T)) MomentsOf {
  T mean;
  T variance;
};

using Moments = MomentsOf<double>;

/// Neighbouring windows that share the sum of their common part. A block's step is a multiple.
inline constexpr int longest_run = 16;

HALOCORR_SHARED double inverse_root(double value) {
#ifdef __CUDA_ARCH__
  return rsqrt(value);
#else
  return 1 / std::sqrt(value);
#endif
}

template <typename T>
using Run = std::array<T, longest_run>;

/// Stores the first `count` values. The lanes of a warp write far apart, so on the GPU they trade
/// values, and write one another's runs together.
template <typename T>
HALOCORR_SHARED void store_run(const Run<T>& values, int count, T* to) {
#ifdef __CUDA_ARCH__
  if (__activemask() == ~0U) {
    constexpr int width = sizeof(T) > 4 ? 8 : longest_run;
    __shared__ T traded[gpu_block_threads][width + 1];
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int first = 0; first < longest_run; first += width) {
#pragma unroll
      for (int i = 0; i < width; ++i) traded[threadIdx.x][i] = values[first + i];
      __syncwarp();
#pragma unroll
      for (int i = 0; i < width; ++i) {
        const int owner = (32 * i + lane) / width;
        const auto start = __shfl_sync(~0U, reinterpret_cast<std::uintptr_t>(to), owner);
        if (const int at = first + lane % width; at < __shfl_sync(~0U, count, owner))
          reinterpret_cast<T*>(start)[at] = traded[threadIdx.x - lane + owner][lane % width];
      }
      __syncwarp();
    }
    return;
  }
#endif
  HALOCORR_UNROLL(16)
  for (int i = 0; i < longest_run; ++i) {
    if (i < count) to[i] = values[i];
  }
}

/// Windows of `length` items, each of which stands for equally many samples.
struct Slide {
  Index length;
  int run = static_cast<int>(std::bit_floor<std::size_t>(std::min<Index>(length, longest_run)));
  double inverse = 1 / static_cast<double>(length);

  /// How many windows a run has, if so many remain.
  [[nodiscard]] HALOCORR_SHARED int count_of(Index remaining) const {
    return static_cast<int>(remaining < run ? remaining : run);
  }

  /// The moments of the windows that start at items 0 to `count` - 1.
  ///
  /// Sums only add, and are of distances from an item that is in all those windows. So an offset
  /// costs no digits, a flat window has a variance of exactly 0, and NaN reaches no other window.
  template <typename Load, typename Item = std::invoke_result_t<Load, Index>>
  HALOCORR_SHARED Run<Item> operator()(int count, const Load& load) const {
    // With constants there are no branches, and the loads need not wait for one another.
    return count == longest_run ? windows<Item>(longest_run, longest_run, load)
                                : windows<Item>(run, count, load);
  }

 private:
  template <typename Item, typename Load>
  HALOCORR_SHARED Run<Item> windows(int starts, int count, const Load& load) const {
    const auto anchor = load(starts - 1).mean;
    const auto add = [&](Item& sums, Index index) {
      const Item item = load(index);
      const auto distance = item.mean - anchor;
      sums.mean += distance;
      sums.variance += distance * distance + item.variance;
    };
    Item sums{};
    HALOCORR_UNROLL(12)
    for (Index i = starts - 1; i < length; ++i) add(sums, i);
    Run<Item> out;
    HALOCORR_UNROLL(16)
    for (int i = longest_run - 1; i >= 0; --i) {
      if (i < starts - 1) add(sums, i);
      out[i] = sums;
    }
    Item tail{};
    HALOCORR_UNROLL(16)
    for (int i = 0; i < longest_run; ++i) {
      if (i > 0 && i < count) add(tail, length + i - 1);
      const auto shift = (out[i].mean + tail.mean) * inverse;
      out[i] = {anchor + shift, (out[i].variance + tail.variance) * inverse - shift * shift};
    }
    return out;
  }
};

/// The moments of the columns of each window, transposed so that the next step also walks down.
struct SlideDown {
  View2D<const double> picture;
  Slide slide;
  Index rows;
  View2D<Moments> columns;

  [[nodiscard]] Shape grid() const { return {ceil_div(rows, slide.run), picture.shape.cols}; }

  HALOCORR_SHARED void operator()(Index run, Index col) const {
    const Index top = run * slide.run;
    const int count = slide.count_of(rows - top);
    const double* const first = &picture(top, col);
    // Adding -0 changes nothing, so the compiler leaves it out.
    const auto sample = [&](Index i) { return Moments{first[i * picture.shape.cols], -0.0}; };
    store_run(slide(count, sample), count, &columns(col, top));
  }
};

struct Estimate {
  Comparison comparison;
  Centring centring;
  double worst_cost;  ///< Doubtful positions that are surely worse are dropped, as NaN.
  Slide slide;
  View2D<Moments> columns;
  Blocks blocks;
  const Extremes* extremes;
  const Complex128* correlations;

  static constexpr double epsilon = 0x1p-52;
  double inverse_samples = 1 / comparison.divisor();
  double object_variance = centring.spread * inverse_samples;
  double object_deviation = std::sqrt(object_variance);
  double inverse_object_deviation = 1 / object_deviation;

  /// Of a deviation, relative to it: chains of additions, and the cancellation after each.
  double slop = 4 * epsilon * std::pow(comparison.object.shape.rows + slide.length + 4, 2);

  /// Of a covariance, relative to the plane's radius. Three transforms of length 2^k are within
  /// about 7 k epsilon of the product of the norms.
  double transform_error =
      (256 * epsilon * std::sqrt(2 * blocks.shape.count()) * std::sqrt(centring.spread) +
       2 * centring.residual) *
      inverse_samples;

  [[nodiscard]] Shape grid() const {
    return {ceil_div(comparison.estimates.shape.cols, slide.run), comparison.estimates.shape.rows};
  }

  HALOCORR_SHARED void operator()(Index run, Index row) const {
    const Index left = run * slide.run;
    const int count = slide.count_of(comparison.estimates.shape.cols - left);
    const Moments* const first = &columns(left, row);
    const Run<Moments> windows =
        slide(count, [&](Index i) { return first[i * columns.shape.cols]; });
    finish(row, left, count, windows);
  }

  /// Stores the estimates of `count` positions from `left` on, given their windows.
  HALOCORR_SHARED void finish(Index row, Index left, int count, const Run<Moments>& windows) const {
    const Index unit = row / blocks.step.rows;
    const Index block = left / blocks.step.cols;
    const Index plane = unit * blocks.planes + block / 2;
    const Extremes range = extremes[plane];
    const Complex128* const crosses = correlations + plane * blocks.shape.count() +
                                      (row - unit * blocks.step.rows) * blocks.shape.cols +
                                      (left - block * blocks.step.cols);
    const auto part = block % 2 == 0 ? &Complex128::re : &Complex128::im;
    const double scale = block % 2 == 0 ? inverse_samples : -inverse_samples;
    Run<double> covariances;
    HALOCORR_UNROLL(16)
    for (int i = 0; i < longest_run; ++i) covariances[i] = crosses[i < count ? i : 0].*part * scale;
    Run<float> scores{};
#ifdef __CUDACC__
    HALOCORR_UNROLL(16)
    for (int i = 0; i < longest_run; ++i) {
      if (i < count) scores[i] = estimate(windows[i], covariances[i], range);
    }
#else
#pragma omp simd
    for (int i = 0; i < longest_run; ++i) scores[i] = estimate(windows[i], covariances[i], range);
#endif
    store_run(scores, count, &comparison.estimates(row, left));
  }

 private:
  [[nodiscard]] HALOCORR_SHARED float estimate(Moments window, double covariance,
                                               const Extremes& range) const {
    const bool is_zncc = comparison.metric == Metric::zncc;
    const double inverse_deviation = inverse_root(window.variance);
    const double deviation = window.variance == 0 ? 0 : window.variance * inverse_deviation;
    // An infinite sample makes `zncc` NaN, but `ssd` infinite.
    if (std::isnan(deviation))
      return is_zncc || range.largest_left_out == 0 ? not_a_number : doubtful;
    if (is_zncc && (deviation == 0 || object_deviation == 0)) return 0;
    // So large a window may have a sample that was left out.
    if (fabs(window.mean) + deviation > largest_transformed * inverse_samples / 2) return doubtful;
    const double covariance_error = transform_error * range.radius();
    // The means of the columns were rounded.
    const double deviation_error = slop * deviation + 2 * epsilon * fabs(window.mean);
    double score = 0;
    double error = 0;
    if (is_zncc) {
      const double inverse = inverse_deviation * inverse_object_deviation;
      score = covariance * inverse;
      const double share = deviation_error * inverse_deviation;
      error = share < 0.5 ? 2 * (covariance_error * inverse + share * fabs(score)) : infinity;
    } else {
      const double gap = fabs((window.mean - centring.first) - centring.rest);
      const double size_error = deviation_error + slop * object_deviation;
      score = window.variance + object_variance - 2 * covariance + gap * gap;
      error =
          2 * covariance_error + 4 * size_error * (deviation + gap + object_deviation + size_error);
    }
    if (error <= tolerance / 2 * fabs(score)) {
      const auto narrow = static_cast<float>(score);
      return is_zncc ? std::clamp(narrow, -1.0F, 1.0F) : narrow;
    }
    return cost_of(comparison.metric, score) - error > worst_cost ? not_a_number : doubtful;
  }
};

}  // namespace halocorr::match
