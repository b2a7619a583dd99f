#pragma once

#include <cmath>

#include "kernels/common/samples.hpp"
#include "kernels/stack/stack.hpp"

// Each of these computes one pixel, and is the same on both devices.

namespace halocorr::stack {

struct PhaseDifference {
  RasterView first;
  RasterView second;
  View2D<double> out;

  HALOCORR_SHARED static double phase(const RasterView& raster, Index row, Index col) {
    return raster ? load_real(raster, row * raster.pitch() + col) : 0;
  }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    out(row, col) = phase(first, row, col) - phase(second, row, col);
  }
};

/// A value's part of a `PlaneTally`'s sum. 512 of these fit 32 bits.
HALOCORR_SHARED std::uint32_t tally_steps(float value) {
  const float clamped = value > 0 ? (value < 1 ? value : 1) : 0;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and this form vectorises.
  return static_cast<std::int32_t>(clamped * PlaneTally::steps_in_one + 0.5F);
}

struct PlaneStatistic {
  const float* planes;
  Index count;
  bool dispersion;  ///< Otherwise the mean.
  View2D<float> out;

  /// The mean of `term` of the pixel's values that are not NaN. One value alone has no dispersion,
  /// so that needs two.
  template <typename Term>
  [[nodiscard]] HALOCORR_SHARED double mean_of(Index pixel, const Term& term) const {
    double sum = 0;
    double valid = 0;
    for (Index plane = 0; plane < count; ++plane) {
      const float value = planes[plane * out.shape.rows * out.pitch() + pixel];
      if (std::isnan(value)) continue;
      sum += term(value);
      valid += 1;
    }
    return dispersion && valid < 2 ? double{not_a_number} : sum / valid;
  }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index pixel = row * out.pitch() + col;
    const double mean = mean_of(pixel, [](double value) { return value; });
    double result = mean;
    if (dispersion) {
      result = sqrt(mean_of(pixel, [=](double value) { return (value - mean) * (value - mean); })) /
               mean;
    }
    out.data[pixel] = std::isnan(result) ? not_a_number : static_cast<float>(result);
  }
};

struct Change {
  const float* planes;
  Index count;
  ChangeLayers out;

  HALOCORR_SHARED static float stored(double value) {
    return std::isnan(value) ? not_a_number : static_cast<float>(value);
  }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index pixel = row * out.before.pitch() + col;
    const PlaneStatistic earlier{planes, count - 1, false, out.before};
    const double mean = earlier.mean_of(pixel, [](double value) { return value; });
    double valid = 0;
    const double variance = earlier.mean_of(pixel, [&](double value) {
      valid += 1;
      return (value - mean) * (value - mean);
    });
    const double across = planes[(count - 1) * out.before.shape.rows * out.before.pitch() + pixel];
    out.before.data[pixel] = stored(mean);
    out.across.data[pixel] = stored(across);
    out.drop.data[pixel] = stored(mean - across);
    out.score.data[pixel] =
        valid < 3 ? not_a_number : stored((mean - across) / sqrt(variance * valid / (valid - 1)));
  }
};

}  // namespace halocorr::stack
