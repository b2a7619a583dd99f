#pragma once

#include <bit>

#include "kernels/match/transform_steps.hpp"

// The mean and spread of the picture under each position, and from those and the correlation, the
// estimates of `zncc` and `ssd` with a bound on their error.

#ifdef __CUDA_ARCH__
#define HALOCORR_PRAGMA(text) _Pragma(#text)
#define HALOCORR_UNROLL(count) HALOCORR_PRAGMA(unroll count)
#else
#define HALOCORR_UNROLL(count)
#endif

namespace halocorr::match {

struct alignas(16) Moments {
  double mean;
  double spread;  ///< The sum of the squared distances from the mean.
};

/// Neighbouring windows that share the sum of their common part. A block's step is a multiple.
inline constexpr int longest_run = 16;

/// Windows of `length` items, each of which stands for `weight` samples.
struct Slide {
  Index length;
  double weight;
  int run = static_cast<int>(std::bit_floor<std::size_t>(std::min<Index>(length, longest_run)));
  double inverse = 1 / static_cast<double>(length);

  /// Stores the moments of the windows that start at items 0 to `count` - 1, at most a run.
  ///
  /// Sums only add, and are of distances from an item that is in all those windows. So an offset
  /// costs no digits, a flat window has a spread of exactly 0, and NaN reaches no other window.
  template <typename Load, typename Store>
  HALOCORR_SHARED void operator()(Index count, const Load& load, const Store& store) const {
    const double anchor = load(run - 1).mean;
    struct Sums {
      double first;
      double second;
    };
    const auto add = [&](Sums& sums, Index index) {
      const Moments item = load(index);
      const double distance = item.mean - anchor;
      sums.first += distance;
      sums.second += weight * distance * distance + item.spread;
    };
    Sums sums{};
    HALOCORR_UNROLL(8)
    for (Index i = run - 1; i < length; ++i) add(sums, i);
    Sums heads[longest_run];
    HALOCORR_UNROLL(16)
    for (int i = longest_run - 1; i >= 0; --i) {
      if (i < run - 1) add(sums, i);
      heads[i] = sums;
    }
    Sums tail{};
    HALOCORR_UNROLL(16)
    for (int i = 0; i < longest_run; ++i) {
      if (i >= run || i >= count) break;
      if (i > 0) add(tail, length + i - 1);
      const double first = heads[i].first + tail.first;
      const double shift = first * inverse;
      store(i, Moments{anchor + shift, heads[i].second + tail.second - weight * first * shift});
    }
  }
};

/// The moments of the columns of each window, transposed so that the next step also walks down.
struct SlideDown {
  View2D<const double> picture;
  Slide slide;
  View2D<Moments> columns;

  [[nodiscard]] Shape grid() const {
    return {ceil_div(columns.shape.cols, slide.run), picture.shape.cols};
  }

  HALOCORR_SHARED void operator()(Index run, Index col) const {
    const Index top = run * slide.run;
    slide(
        columns.shape.cols - top, [&](Index i) { return Moments{picture(top + i, col), 0}; },
        [&](Index i, Moments moments) { columns(col, top + i) = moments; });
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
  double root_samples = std::sqrt(comparison.divisor());
  double object_norm = std::sqrt(centring.spread);
  double object_error = 2 * epsilon * comparison.divisor() * object_norm;

  /// Of a spread, relative to it: chains of additions, and the cancellation after each.
  double slop = 4 * epsilon * (std::pow(slide.weight + 2, 2) + std::pow(slide.length + 2, 2));

  /// Of a correlation, relative to the plane's radius. Three transforms of length 2^k are within
  /// about 7 k epsilon of the product of the norms.
  double transform_error =
      256 * epsilon * std::sqrt(2 * blocks.shape.count()) * object_norm + 2 * centring.residual;

  [[nodiscard]] Shape grid() const {
    return {ceil_div(comparison.estimates.shape.cols, slide.run), comparison.estimates.shape.rows};
  }

  HALOCORR_SHARED void operator()(Index run, Index row) const {
    const Index left = run * slide.run;
    const Index unit = row / blocks.step.rows;
    const Index block = left / blocks.step.cols;
    const Index plane = unit * blocks.planes + block / 2;
    const Extremes range = extremes[plane];
    const Complex128* const crosses = correlations + plane * blocks.shape.count() +
                                      (row - unit * blocks.step.rows) * blocks.shape.cols +
                                      (left - block * blocks.step.cols);
    slide(
        comparison.estimates.shape.cols - left, [&](Index i) { return columns(left + i, row); },
        [&](Index i, Moments window) {
          comparison.estimates(row, left + i) =
              estimate(window, block % 2 == 0 ? crosses[i].re : -crosses[i].im, range);
        });
  }

 private:
  [[nodiscard]] HALOCORR_SHARED float estimate(Moments window, double cross,
                                               const Extremes& range) const {
    const bool is_zncc = comparison.metric == Metric::zncc;
    const double norm = std::sqrt(window.spread);
    // An infinite sample makes `zncc` NaN, but `ssd` infinite.
    if (std::isnan(norm)) return is_zncc || range.largest_left_out == 0 ? not_a_number : doubtful;
    if (is_zncc && (norm == 0 || object_norm == 0)) return 0;
    if (range.largest_left_out > 0 && fabs(window.mean) + norm > largest_transformed / 2)
      return doubtful;
    const double cross_error = transform_error * range.radius();
    // The means of the columns were rounded.
    const double norm_error = slop * norm + 2 * epsilon * root_samples * fabs(window.mean);
    double score = 0;
    double error = 0;
    if (is_zncc) {
      const double inverse = 1 / (norm * object_norm);
      score = std::clamp(cross * inverse, -1.0, 1.0);
      const double norm_share = norm_error * object_norm * inverse;
      error = norm_share < 0.5 ? 2 * (cross_error * inverse + norm_share * fabs(score)) : 2;
    } else {
      const double gap = root_samples * fabs((window.mean - centring.first) - centring.rest);
      const double sizes = norm + gap + object_norm;
      const double size_error = norm_error + object_error;
      score = (window.spread + centring.spread - 2 * cross + gap * gap) * inverse_samples;
      error = (2 * cross_error + 4 * size_error * (sizes + size_error)) * inverse_samples;
    }
    if (error <= tolerance / 2 * fabs(score)) return static_cast<float>(score);
    return cost_of(comparison.metric, score) - error > worst_cost ? not_a_number : doubtful;
  }
};

}  // namespace halocorr::match
