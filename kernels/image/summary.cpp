#include "kernels/image/summary.hpp"

namespace halocorr::image::detail {
namespace {

/// As in NumPy, the bins of a flat image span one unit.
std::pair<double, double> histogram_range(const Extremes& extremes) {
  const double margin = extremes.min == extremes.max ? 0.5 : 0;
  return {extremes.min - margin, extremes.max + margin};
}

/// How far the exact mean is from the rounded one, which matters where the values barely differ.
double rounding_of_mean(const Summary& summary, double mean) {
  ExactSum rest = summary.sum;
  int exponent = 0;
  std::frexp(mean, &exponent);
  exponent = std::max(exponent - 53, ExactSum::lowest_exponent);
  const auto mantissa = static_cast<std::int64_t>(std::ldexp(mean, -exponent));
  for (int bit = 0; summary.finite >> bit != 0; ++bit) {
    if ((summary.finite >> bit & 1) != 0) rest.add(-mantissa, exponent + bit);
  }
  return divide(rest, summary.finite);
}

}  // namespace

Binning Binning::of(const Summary& summary) {
  const auto [low, high] = histogram_range(summary.extremes);
  const int exponent = std::clamp(std::ilogb(std::max(-low, high)), -1000, 1000);
  const double scale = std::abs(exponent) < 300 ? 1 : std::ldexp(1, -exponent);
  const double width = (high * scale - low * scale) / bin_count;
  const double mean = divide(summary.sum, summary.finite) * scale;
  const double farthest =
      std::max(mean - summary.extremes.min * scale, summary.extremes.max * scale - mean);
  return {scale, low * scale,
          width, width > 0 ? 1 / width : 0,
          mean,  Window::around(farthest * farthest)};
}

Statistics make_statistics(Index pixels, const Summary& summary, const Spread& spread) {
  Statistics result{.count = summary.finite,
                    .nodata = pixels - summary.finite,
                    .infinite = summary.plus_infinite + summary.minus_infinite};
  if (summary.finite == 0) return result;
  result.min = summary.extremes.min;
  result.max = summary.extremes.max;
  result.argmin = summary.extremes.argmin;
  result.argmax = summary.extremes.argmax;
  result.sum = divide(summary.sum, 1);
  result.mean = divide(summary.sum, summary.finite);

  const Binning binning = Binning::of(summary);
  const double bias = rounding_of_mean(summary, result.mean) * binning.scale;
  const double variance = divide(spread.squares, summary.finite) - bias * bias;
  result.std = std::sqrt(std::max(variance, 0.0)) / binning.scale;
  result.counts.assign(spread.counts.begin(), spread.counts.end());
  for (int i = 0; i < bin_count; ++i) result.edges.push_back(binning.edge(i) / binning.scale);
  result.edges.push_back(histogram_range(summary.extremes).second);
  return result;
}

}  // namespace halocorr::image::detail
