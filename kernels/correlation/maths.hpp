#pragma once

#include <cmath>

#include "kernels/common/samples.hpp"
#include "kernels/correlation/correlation.hpp"

// The formulas of record correlation, for one sample, bin or sum.

namespace halocorr::correlation {

HALOCORR_SHARED std::int16_t load_sample(const ChannelView& channel, Index index) {
  Index place = index * channel.stride;
  if (channel.capture_samples > 0) {
    const Index t = channel.first + index;
    place = t / channel.capture_samples * channel.capture_stride + t % channel.capture_samples;
  }
  const auto load = [&](auto number, int zero) {
    return static_cast<std::int16_t>(
        load_number<decltype(number)>(channel.data, place, channel.big_endian) - zero);
  };
  switch (channel.type) {
    case SampleType::uint8:
      return load(std::uint8_t{}, 128);
    case SampleType::int8:
      return load(std::int8_t{}, 0);
    case SampleType::uint16:
      return load(std::uint16_t{}, 32768);
    default:
      return load(std::int16_t{}, 0);
  }
}

/// How many of the two samples are at or beyond the tile's levels.
HALOCORR_SHARED int count_clipped(SamplePair pair, const SegmentTile& tile) {
  // Values below the lowest wrap around, so one comparison serves both ends.
  const auto beyond = [](int value, int lowest, int highest) {
    return static_cast<unsigned>(value - (lowest + 1)) >=
                   static_cast<unsigned>(highest - (lowest + 1))
               ? 1
               : 0;
  };
  return beyond(pair.a, tile.lowest_a, tile.full_scale_a) +
         beyond(pair.b, tile.lowest_b, tile.full_scale_b);
}

HALOCORR_SHARED Index segment_count(const SegmentTile& tile) {
  return static_cast<Index>(tile.samples.size()) / tile.cuts.segment_samples();
}

HALOCORR_SHARED Index segment_count(const ResampledTile& tile) {
  return static_cast<Index>(tile.differences.size()) / tile.cuts.period;
}

/// A unit's whole segments, counted from the start of the tile.
template <typename Tile>
HALOCORR_SHARED Range segments_in_tile(const Tile& tile, Index unit) {
  const Segmentation& cuts = tile.cuts;
  return Range{cuts.first_segment(unit), cuts.first_segment(unit + 1)}
      .shifted(-cuts.first_segment(tile.units.begin))
      .within({0, segment_count(tile)});
}

/// A unit's block, counted from the first that the tile touches.
template <typename Tile>
HALOCORR_SHARED Index block_in_tile(const Tile& tile, Index unit) {
  return tile.cuts.block_of(unit) - tile.cuts.block_of(tile.units.begin);
}

struct AddTo {
  void operator()(std::int64_t& total, std::int64_t value) const { total += value; }
};

/// Adds a whole number below 2^79 to the two lower digits.
template <typename Add>
HALOCORR_SHARED void add_whole_number(Limbs& total, double sum, const Add& add) {
  const auto upper = static_cast<std::int64_t>(sum * 0x1p-32);
  add(total.middle, upper);
  add(total.low, static_cast<std::int64_t>(sum - static_cast<double>(upper) * 0x1p32));
}

/// The exact sum of numbers below 2^98, each first rounded to an integer.
struct LimbSum {
  static constexpr Index most_terms = Index{1} << 18;

  double low = 0;
  double middle = 0;
  double high = 0;

  HALOCORR_SHARED void add(double value) {
    const double whole = rint(value);
    const double top = trunc(whole * 0x1p-64);
    const double rest = whole - top * 0x1p64;
    const double centre = trunc(rest * 0x1p-32);
    high += top;
    middle += centre;
    low += rest - centre * 0x1p32;
  }

  /// Calls `add(digit of total, own digit)` for each digit.
  template <typename Add>
  HALOCORR_SHARED void add_to(Limbs& total, const Add& add) const {
    add(total.low, static_cast<std::int64_t>(low));
    add(total.middle, static_cast<std::int64_t>(middle));
    add(total.high, static_cast<std::int64_t>(high));
  }
};

// These add one entry of a unit's sums to its block, for either kind of tile.

template <typename Add>
HALOCORR_SHARED void add_second_order(const SegmentTile& /*tile*/, std::int64_t& total, double sum,
                                      const Add& add) {
  add(total, static_cast<std::int64_t>(sum));
}

template <typename Add>
HALOCORR_SHARED void add_second_order(const ResampledTile& /*tile*/, Limbs& total, double sum,
                                      const Add& add) {
  LimbSum digits;
  digits.add(sum * ResampledTile::second_order_scale);
  digits.add_to(total, add);
}

/// The sum is below 2^75, so two digits hold all of a tile's.
template <typename Add>
HALOCORR_SHARED void add_fourth_order(const SegmentTile& /*tile*/, Limbs& total, double sum,
                                      const Add& add) {
  add_whole_number(total, sum, add);
}

template <typename Add>
HALOCORR_SHARED void add_fourth_order(const ResampledTile& /*tile*/, Limbs& total, double sum,
                                      const Add& add) {
  LimbSum digits;
  digits.add(sum * ResampledTile::fourth_order_scale);
  digits.add_to(total, add);
}

/// Calls `visit` with the matching members of two structs.
template <typename A, typename B, typename Visit>
HALOCORR_SHARED void zip(LagProducts<A>& a, const LagProducts<B>& b, const Visit& visit) {
  visit(a.aa, b.aa);
  visit(a.bb, b.bb);
  visit(a.ab, b.ab);
  visit(a.ba, b.ba);
}

template <typename A, typename B, typename Visit>
HALOCORR_SHARED void zip(BinProducts<A>& a, const BinProducts<B>& b, const Visit& visit) {
  visit(a.power_a, b.power_a);
  visit(a.power_b, b.power_b);
  visit(a.cross_re, b.cross_re);
  visit(a.cross_im, b.cross_im);
}

HALOCORR_SHARED void add_lag_products(LagSums& sums, SamplePair now, SamplePair later) {
  sums.aa += std::int64_t{now.a} * later.a;
  sums.bb += std::int64_t{now.b} * later.b;
  sums.ab += std::int64_t{now.a} * later.b;
  sums.ba += std::int64_t{now.b} * later.a;
}

HALOCORR_SHARED Complex128 conjugate_times(Complex128 x, Complex128 y) {
  return {x.re * y.re + x.im * y.im, x.re * y.im - x.im * y.re};
}

/// Lag products by transforms. The values of t are cut into runs of at least `lags`, and each run
/// is transformed once, as A + iB, in a frame of twice its length. The products of a *group* of
/// runs are added before they are transformed back.
///
/// The results are integers of at most 2^45, and the transforms are within 0.1 of them.
struct LagFrames {
  static constexpr Index group_runs = 8;

  Index length;
  Index own;  ///< The values of t. The last run ends with them, and the first starts with zeros.

  /// For one bin, the spectra of aa + i ab and of ba + i bb.
  struct Products {
    Complex128 of_a;
    Complex128 of_b;
  };

  [[nodiscard]] constexpr Index step() const { return length / 2; }
  [[nodiscard]] constexpr Index runs() const { return ceil_div(own, step()); }
  [[nodiscard]] constexpr Index groups() const { return ceil_div(runs(), group_runs); }

  [[nodiscard]] HALOCORR_SHARED Complex128 load(Samples samples, Index run, Index i) const {
    const Index t = own + (run - runs()) * step() + i;
    const bool exists = i < step() && t >= 0 && t < static_cast<Index>(samples.size());
    const SamplePair pair = exists ? samples[t] : SamplePair{};
    return {static_cast<double>(pair.a), static_cast<double>(pair.b)};
  }

  /// Adds bin `k` of a run's products with itself and the `next`, from the spectra of the two.
  HALOCORR_SHARED void multiply(Index k, const Complex128* run, const Complex128* next,
                                Products& sums) const {
    const Complex128 x = run[k];
    const Complex128 y = run[(length - k) & (length - 1)];
    // A delay of half the frame changes the sign of every other bin.
    const double sign = k % 2 == 0 ? 1 : -1;
    const Complex128 both{x.re + sign * next[k].re, x.im + sign * next[k].im};
    const Complex128 a = conjugate_times({(x.re + y.re) / 2, (x.im - y.im) / 2}, both);
    const Complex128 b = conjugate_times({(x.im + y.im) / 2, (y.re - x.re) / 2}, both);
    sums = {{sums.of_a.re + a.re, sums.of_a.im + a.im}, {sums.of_b.re + b.re, sums.of_b.im + b.im}};
  }

  /// Adds one lag of a group, once it has been transformed back.
  HALOCORR_SHARED void add(LagSums& sums, Products lag) const {
    const double scale = 1 / static_cast<double>(length);
    const auto whole = [&](double value) { return static_cast<std::int64_t>(rint(value * scale)); };
    sums.aa += whole(lag.of_a.re);
    sums.ab += whole(lag.of_a.im);
    sums.ba += whole(lag.of_b.re);
    sums.bb += whole(lag.of_b.im);
  }
};

HALOCORR_SHARED BinProducts<double> bin_products(Complex128 a, Complex128 b) {
  const Complex128 cross = conjugate_times(a, b);
  return {conjugate_times(a, a).re * spectrum_scale, conjugate_times(b, b).re * spectrum_scale,
          cross.re * spectrum_scale, cross.im * spectrum_scale};
}

HALOCORR_SHARED void add_bin_products(BinProducts<LimbSum>& sums, Complex128 a, Complex128 b) {
  zip(sums, bin_products(a, b), [](LimbSum& sum, double product) { sum.add(product); });
}

HALOCORR_SHARED double hann(Index position, Index length) {
  return 0.5 -
         0.5 * cos(6.283185307179586 * static_cast<double>(position) / static_cast<double>(length));
}

}  // namespace halocorr::correlation
