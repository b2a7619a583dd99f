#pragma once

#include "kernels/match/maths.hpp"
#include "runtime/stream.hpp"

// Estimates `reldiff` in float32, a term being |p - o| times the reciprocal of p.
//
// No term is negative, and at most `chunk_cols` are added before the sum moves to float64. So the
// relative error is at most 64 roundings for the additions and 10 for a term: 4.5e-6.

namespace halocorr::match {

/// A block of positions is compared with the object one chunk at a time.
inline constexpr int block_rows = 32;
inline constexpr int block_cols = 128;
inline constexpr int chunk_rows = 16;
inline constexpr int chunk_cols = 64;

/// Of magnitudes other than 0, after scaling. An object that has smaller ones is scored directly.
inline constexpr double least_in_object = 0x1p-30;

struct NarrowSample {
  float value;
  float reciprocal;
};

struct ReldiffScreen {
  Comparison comparison;
  Narrowing narrowing;
  double limit;  ///< A position is dropped, as NaN, once its sum has passed this.

  ReldiffScreen(const Comparison& of, const Narrowing& by, double worst_cost)
      : comparison(of),
        narrowing(by),
        limit((worst_cost * of.divisor() + by.error) * (1 + tolerance)) {}

  [[nodiscard]] HALOCORR_SHARED Shape blocks() const {
    const Shape positions = comparison.estimates.shape;
    return {ceil_div(positions.rows, block_rows), ceil_div(positions.cols, block_cols)};
  }

  [[nodiscard]] HALOCORR_SHARED float narrow_object(double sample) const {
    return static_cast<float>(sample * narrowing.scale - narrowing.offset);
  }

  /// Magnitudes are clamped to 2^-60 and 2^60. That changes a term only where a tiny p meets an o
  /// other than 0, which makes it at least 2^29. A p of 0 there makes it at least 2^96, which no
  /// sum of other terms reaches.
  [[nodiscard]] HALOCORR_SHARED NarrowSample narrow_picture(double sample) const {
    const double scaled = sample * narrowing.scale;
    double size = fabs(scaled);
    size = size < 0x1p-60 ? 0x1p-60 : size;
    size = size > 0x1p60 ? 0x1p60 : size;
    // sample - sample is NaN for an infinite sample, as its term is.
    const double value = (sample == 0 ? 0 : copysign(size, scaled)) + (sample - sample);
    return {static_cast<float>(value - narrowing.offset),
            sample == 0 ? largest_float : 1 / static_cast<float>(size)};
  }

  [[nodiscard]] HALOCORR_SHARED float estimate(double sum) const {
    if (!(sum <= limit)) return not_a_number;
    if (sum >= 0x1p96) return static_cast<float>(infinity);
    if (sum >= 0x1p29 || narrowing.error > 4e-6 * sum) return doubtful;
    return static_cast<float>(sum / comparison.divisor());
  }
};

void screen_on_cpu(const Stream& stream, const ReldiffScreen& screen);
void screen_on_gpu(const Stream& stream, const ReldiffScreen& screen);

}  // namespace halocorr::match
