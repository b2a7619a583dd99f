// The record kernels against sums of 128-bit integers.

#include "kernels/correlation/correlation.hpp"

#include <array>
#include <complex>
#include <numbers>
#include <random>

#include "runtime/transfer.hpp"
#include "tests/support/devices.hpp"

namespace halocorr::test {
namespace {

using Record = std::vector<SamplePair>;

/// Half of the samples are at either end of the range, and the channels differ.
Record wild_record(Index samples, unsigned seed) {
  std::mt19937 random(seed);
  const auto sample = [&] {
    const auto bits = random();
    return static_cast<std::int16_t>((bits & 0x10000U) != 0 ? bits : 0x7FFF + (bits & 1U));
  };
  Record record(samples);
  for (SamplePair& pair : record) pair = {sample(), sample()};
  return record;
}

/// a[i] for `channel` 0 and b[i] for 1.
Int128 demodulated(const Record& record, Index period, Index segment, int channel, Index i) {
  const SamplePair early = record.at(2 * period * segment + i);
  const SamplePair late = record.at(2 * period * segment + period + i);
  return channel == 0 ? early.a - late.a : early.b - late.b;
}

template <typename Term>
Int128 sum_over(Range range, const Term& term) {
  Int128 sum = 0;
  for (Index i = range.begin; i < range.end; ++i) sum += term(i);
  return sum;
}

class Correlation : public OnEachDevice {
 protected:
  /// Runs `kernel(samples, out)` with both in buffers of exactly their size, and `out` poisoned.
  template <typename T, typename Kernel>
  std::vector<T> run(Samples samples, Index outputs, const Kernel& kernel) {
    const Buffer input = upload(stream(), std::as_bytes(samples));
    const Buffer output = upload(stream(), std::vector(outputs * sizeof(T), std::byte{0x55}));
    kernel(Samples(reinterpret_cast<SamplePair*>(input.data()), samples.size()),
           std::span(reinterpret_cast<T*>(output.data()), outputs));
    return download<T>(stream(), output);
  }

  /// A moment kernel's outputs for the units of a record from `first_unit` on.
  template <typename T>
  std::vector<T> moments(void (*kernel)(const Stream&, const SegmentTile&, std::span<T>),
                         const Record& record, Segmentation cuts, Index first_unit,
                         Index block_size) {
    const Range units{first_unit, cuts.units_in(std::ssize(record))};
    return run<T>(
        Samples(record).subspan(cuts.samples_of(units).begin),
        cuts.blocks_of(units).size() * block_size,
        [&](Samples samples, std::span<T> out) { kernel(stream(), {cuts, units, samples}, out); });
  }

  std::vector<BinSums> periodograms(const Record& record, Index length, Range windows,
                                    Index gpu_bytes = ample_series_bytes) {
    const WelchEstimator estimator(GetParam(), length, {}, gpu_bytes);
    const Buffer scratch(stream().memory(),
                         WelchEstimator::working_bytes(GetParam(), length, gpu_bytes));
    const WelchWindows shape{length};
    return run<BinSums>(Samples(record).subspan(windows.begin * shape.step()), shape.bins(),
                        [&](Samples samples, std::span<BinSums> out) {
                          estimator.sum(stream(), samples, windows, out, scratch.bytes());
                        });
  }
};

TEST_P(Correlation, SegmentWorkedByHand) {
  // a = (1 - 4, 2 - 8) and b = (10 - 5, 0 + 32768).
  const Record record{{1, 10}, {2, 0}, {4, 5}, {8, -32768}};
  EXPECT_EQ(moments(sum_second_order, record, {2, 1}, 0, 13),
            (std::vector<std::int64_t>{-15, -98304, -30, -196608, 9, 18, 18, 36, 25, 163840, 163840,
                                       1073741824, 1}));
}

TEST_P(Correlation, SecondOrderSumsAreExactAtFullScale) {
  for (const Index period : {1, 2, 3, 4, 7, 8, 12, 16, 17, 35, 64}) {
    // The tile starts in the middle of a block, and ends in a short block and a part of a segment.
    const Segmentation cuts{period, 2500};
    const Record record = wild_record(2 * period * 2803 + 1, 1);
    const SecondOrderLayout layout{period};
    const auto sums = moments(sum_second_order, record, cuts, 1, layout.size());
    for (const Index block : {0, 1}) {
      const Range segments = block == 0 ? Range{2048, 2500} : Range{2500, 2803};
      for (Index entry = 0; entry < layout.clipped(); ++entry) {
        const Index matrix = entry / (period * period);
        const Int128 expected = sum_over(segments, [&](Index s) {
          return demodulated(record, period, s, matrix == 2 ? 1 : 0, entry / period % period) *
                 demodulated(record, period, s, matrix == 1 ? 0 : 1, entry % period);
        });
        ASSERT_TRUE(sums[block * layout.size() + entry] == expected) << period << " " << entry;
      }
      const auto clipped = [](int value) { return value == 32767 || value == -32768 ? 1 : 0; };
      EXPECT_TRUE(sums[block * layout.size() + layout.clipped()] ==
                  sum_over(segments.scaled(2 * period),
                           [&](Index t) { return clipped(record[t].a) + clipped(record[t].b); }));
    }
  }
}

TEST_P(Correlation, FourthMomentsMatchIntegerArithmetic) {
  for (const auto& [period, count] :
       {std::pair<Index, Index>{1, 4500}, {3, 700}, {8, 2100}, {9, 90}, {13, 41}, {32, 11}}) {
    const Record record = wild_record(2 * period * count, 2);
    const Index pairs = pair_count(period);
    const auto sums = moments(sum_fourth_moments, record, {period, 1 << 20}, 0, pairs * pairs);
    std::mt19937 random(3);
    for (int trial = 0; trial < 2000; ++trial) {
      std::array<Index, 4> at{};
      for (Index& position : at) position = static_cast<Index>(random() % period);
      const Int128 expected = sum_over({0, count}, [&, w = period](Index s) {
        return demodulated(record, w, s, 0, at[0]) * demodulated(record, w, s, 0, at[1]) *
               demodulated(record, w, s, 1, at[2]) * demodulated(record, w, s, 1, at[3]);
      });
      const Int128 found =
          sums[pair_index(at[0], at[1]) * pairs + pair_index(at[2], at[3])].value();
      ASSERT_NEAR(static_cast<double>(found - expected), 0,
                  1e-12 * static_cast<double>(sums[0].value()))
          << period;
    }
  }
}

TEST_P(Correlation, LagSumsAreExactByEitherMethod) {
  Record record = wild_record(100000, 4);
  std::fill_n(record.begin(), 70000,
              SamplePair{-32768, 32767});  // The largest sums that there are.
  for (const Index lags : {0, 5, 48, 49, 300, 4096}) {
    const Index own = 100000 - lags / 2;
    constexpr Index gpu_bytes = Index{3} << 20;
    const LagCorrelator correlator(GetParam(), lags, gpu_bytes);
    const Buffer scratch(stream().memory(),
                         LagCorrelator::working_bytes(GetParam(), lags, gpu_bytes));
    const auto sums = run<LagSums>(record, lags + 2, [&](Samples samples, std::span<LagSums> out) {
      correlator.sum(stream(), samples, own, out, scratch.bytes());
    });
    for (Index lag = lags; lag >= 0; lag -= 1 + lags / 32) {
      const auto expected = [&](auto first, auto second) {
        return sum_over({0, std::min(own, 100000 - lag)},
                        [&](Index t) { return record[t].*first * record[t + lag].*second; });
      };
      ASSERT_TRUE(sums[lag].aa == expected(&SamplePair::a, &SamplePair::a) &&
                  sums[lag].bb == expected(&SamplePair::b, &SamplePair::b) &&
                  sums[lag].ab == expected(&SamplePair::a, &SamplePair::b) &&
                  sums[lag].ba == expected(&SamplePair::b, &SamplePair::a))
          << lag << " of " << lags;
    }
    EXPECT_TRUE(sums.back().aa == sum_over({0, own}, [&](Index t) { return record[t].a; }));
    EXPECT_TRUE(sums.back().bb == sum_over({0, own}, [&](Index t) { return record[t].b; }));
  }
}

TEST_P(Correlation, ToneLandsInItsBinWithItsPhase) {
  // A quarter of the sample rate on an offset, with B a quarter turn behind A.
  Record record(64);
  for (std::size_t t = 0; t < record.size(); ++t) {
    record[t] = {std::array<std::int16_t, 4>{110, 100, 90, 100}.at(t % 4),
                 std::array<std::int16_t, 4>{0, 20, 0, -20}.at(t % 4)};
  }
  // Under a Hann taper, a tone of amplitude c has the height c N / 4, and half that on either side.
  const auto sums = periodograms(record, 16, {0, 7});
  const auto mean = [](const Limbs& sum) {
    return static_cast<double>(sum.value()) / spectrum_scale / 7;
  };
  EXPECT_NEAR(mean(sums[4].power_a), 40 * 40, 1e-6);
  EXPECT_NEAR(mean(sums[5].power_b), 40 * 40, 1e-6);
  EXPECT_NEAR(mean(sums[4].cross_im), -40 * 80, 1e-6);
  EXPECT_EQ(mean(sums[4].cross_re), 0);
  EXPECT_EQ(mean(sums[0].power_a), 0);
}

TEST_P(Correlation, PeriodogramsAreThoseOfThePlainTransform) {
  const Record record = wild_record(4096, 6);
  for (const Index length : {100, 256, 1001, 4096}) {
    const auto sums = periodograms(record, length, {0, 1});
    const auto mean = [&](auto channel) {
      return static_cast<double>(
                 sum_over({0, length}, [&](Index t) { return record[t].*channel; })) /
             static_cast<double>(length);
    };
    const std::array means{mean(&SamplePair::a), mean(&SamplePair::b)};
    for (Index k = length / 2; k >= 0; k -= 1 + k / 8) {
      std::complex<double> a;
      std::complex<double> b;
      for (Index t = 0; t < length; ++t) {
        const double step = 2 * std::numbers::pi / static_cast<double>(length);
        const auto weight = std::polar(std::pow(std::sin(step * static_cast<double>(t) / 2), 2),
                                       -step * static_cast<double>(k * t % length));
        a += weight * (record[t].a - means[0]);
        b += weight * (record[t].b - means[1]);
      }
      const std::complex<double> cross = std::conj(a) * b;
      for (const auto& [found, expected] : {std::pair(sums[k].power_a, std::norm(a)),
                                            {sums[k].power_b, std::norm(b)},
                                            {sums[k].cross_re, cross.real()},
                                            {sums[k].cross_im, cross.imag()}}) {
        ASSERT_NEAR(static_cast<double>(found.value()) / spectrum_scale, expected,
                    1e-3 * static_cast<double>(length))
            << k << " of " << length;
      }
    }
  }
}

TEST(PulseTrain, PositionsAreExactAfterHoursAndSegmentsKeepTheirTaps) {
  const PulseTrain pulses(8.21875, 0, {});
  // The first segment's taps would start before the record.
  EXPECT_EQ(pulses.pulse(0, 0).whole, 16);
  EXPECT_EQ(pulses.segments_in(39), 0);
  EXPECT_EQ(pulses.segments_in(40), 1);
  // Sixteen segments are 263 samples.
  const auto late = pulses.pulse(Index{16} << 38, 1);
  EXPECT_EQ(late.whole, (Index{263} << 38) + 24);
  EXPECT_EQ(late.fraction * 0x1p-32, 0.65625);
  EXPECT_EQ(PulseTrain(8.2, 0, {}).pulse(1, 1).whole, 41);
}

TEST_P(Correlation, PeriodogramsOfTwoTilesAddUpToThoseOfOne) {
  const Record record = wild_record(150000, 5);
  for (const Index length : {2, 255, 1000, 4096}) {
    const Index windows = std::min<Index>(700, WelchWindows{length}.count_in(150000));
    const auto all = periodograms(record, length, {0, windows});
    const auto first = periodograms(record, length, {0, 37});
    const auto rest = periodograms(record, length, {37, windows});
    for (std::size_t k = 0; k < all.size(); ++k) {
      ASSERT_TRUE(all[k].power_a.value() > 0);
      for (const auto part :
           {&BinSums::power_a, &BinSums::power_b, &BinSums::cross_re, &BinSums::cross_im}) {
        ASSERT_TRUE((all[k].*part).value() == (first[k].*part).value() + (rest[k].*part).value())
            << length;
      }
    }
  }
}

// cuFFT does not promise the same bits for batches of different sizes, so this checks it.
TEST_P(Correlation, PeriodogramsDoNotDependOnTheScratchMemory) {
  const Record record = wild_record(1500000, 7);
  for (const Index length : {64, 255, 1000, 4096, 8192, 10007, 262144}) {
    const Range windows{1, WelchWindows{length}.count_in(std::ssize(record))};
    const auto ample = periodograms(record, length, windows);
    ASSERT_TRUE(ample[1].power_a.value() > 0);
    for (const Index gpu_bytes : {Index{0}, Index{17} << 20}) {
      EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(ample)),
                                     std::as_bytes(std::span<const BinSums>(
                                         periodograms(record, length, windows, gpu_bytes)))))
          << length << " in " << gpu_bytes;
    }
  }
}

TEST_P(Correlation, ChannelsOfOtherTypesArePairedAboutZero) {
  const Record bytes{{0x00FF, 0x0180}, {0x7F01, -1}};
  const auto pairs = run<SamplePair>(bytes, 2, [&](Samples samples, std::span<SamplePair> out) {
    const std::byte* const data = std::as_bytes(samples).data();
    pair_up(stream(), {data, 4, SampleType::uint8}, {data + 2, 2, SampleType::uint16, true}, out);
  });
  EXPECT_EQ((std::array{pairs[0].a, pairs[0].b, pairs[1].a, pairs[1].b}),
            (std::array<std::int16_t, 4>{127, 1, -127, 32767}));
}

INSTANTIATE_TEST_SUITE_P(On, Correlation, each_device(), device_name);

}  // namespace
}  // namespace halocorr::test
