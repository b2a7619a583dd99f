#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/correlation/timing.hpp"
#include "kernels/fft/fft.hpp"
#include "runtime/exact.hpp"
#include "runtime/sample_type.hpp"
#include "runtime/stream.hpp"

// Sums over a tile of a two-channel record. All are integers, so that tiles and ranks can add them
// in any order. Spans are in the memory of the stream's device, and outputs are overwritten.

namespace halocorr {

inline constexpr Index max_period = 64;
inline constexpr Index max_fourth_moment_period = 32;
inline constexpr Index max_lag = 4096;
inline constexpr Index max_spectrum_length = Index{1} << 22;

/// One sample of each channel. Unsigned samples are moved down by half their range.
struct alignas(4) SamplePair {
  std::int16_t a;
  std::int16_t b;
};

using Samples = std::span<const SamplePair>;

/// Gives a short run of a record's samples in host memory.
using PairReader = std::function<std::vector<SamplePair>(Range)>;

/// A channel's samples as a file stores them: int16, uint16, int8 or uint8.
struct ChannelView {
  const std::byte* data = nullptr;
  Index stride = 1;  ///< In samples.
  SampleType type = SampleType::int16;
  bool big_endian = false;

  /// Where each capture holds one channel after another: the samples in a capture, the distance
  /// from one capture to the next, and the place of the view's first sample in the first.
  Index capture_samples = 0;
  Index capture_stride = 0;
  Index first = 0;
};

/// Sample `index` of a channel in host memory.
std::int16_t channel_sample(const ChannelView& channel, Index index);

void pair_up(const Stream& stream, const ChannelView& a, const ChannelView& b,
             std::span<SamplePair> out);

/// How a record is cut up. A segment is two periods, a block is `block_segments` of them, and a
/// *unit* is a block or a part of one. Floating-point sums never reach beyond a unit.
struct Segmentation {
  static constexpr Index longest_unit = 2048;

  Index period = 8;
  Index block_segments = Index{1} << 20;

  [[nodiscard]] constexpr Index segment_samples() const { return 2 * period; }
  [[nodiscard]] constexpr Index units_per_block() const {
    return ceil_div(block_segments, longest_unit);
  }
  [[nodiscard]] constexpr Index block_of(Index unit) const { return unit / units_per_block(); }

  [[nodiscard]] constexpr Index first_segment(Index unit) const {
    return block_of(unit) * block_segments + unit % units_per_block() * longest_unit;
  }
  [[nodiscard]] constexpr Index unit_of(Index segment) const {
    return segment / block_segments * units_per_block() + segment % block_segments / longest_unit;
  }
  [[nodiscard]] constexpr Range samples_of(Range units) const {
    return Range{first_segment(units.begin), first_segment(units.end)}.scaled(segment_samples());
  }
  [[nodiscard]] constexpr Range blocks_of(Range units) const {
    return {block_of(units.begin), block_of(units.end - 1) + 1};
  }

  [[nodiscard]] constexpr Index blocks_in(Index samples) const {
    return ceil_div(samples / segment_samples(), block_segments);
  }

  /// The units that hold at least one of a record's samples.
  [[nodiscard]] constexpr Index units_in(Index samples) const {
    return samples == 0 ? 0 : unit_of((samples - 1) / segment_samples()) + 1;
  }
};

/// Whole units, and their samples. Where the samples end early, so does the record.
struct SegmentTile {
  Segmentation cuts;
  Range units;
  Samples samples;
  int full_scale_a = 32767;  ///< Samples from this up count as clipped.
  int full_scale_b = 32767;
  int lowest_a = -full_scale_a - 1;  ///< So do samples from this down. Some value must not.
  int lowest_b = -full_scale_b - 1;
};

/// a[i] and b[i] of a segment whose pulses start between samples.
struct alignas(8) Difference {
  float a;
  float b;
};

/// Whole units of such segments, with a period of differences for each. Their sums are not whole
/// numbers, so each unit's is multiplied by one of the scales and then rounded.
struct ResampledTile {
  static constexpr double second_order_scale = 0x1p32;
  static constexpr double fourth_order_scale = 0x1p16;

  Segmentation cuts;
  Range units;
  std::span<const Difference> differences;
};

/// Where each of a block's second-order sums is. The three matrices are W by W.
struct SecondOrderLayout {
  Index period;

  [[nodiscard]] static constexpr Index cross() { return 0; }
  [[nodiscard]] constexpr Index auto_a() const { return period * period; }
  [[nodiscard]] constexpr Index auto_b() const { return 2 * period * period; }
  [[nodiscard]] constexpr Index clipped() const { return 3 * period * period; }
  [[nodiscard]] constexpr Index size() const { return clipped() + 1; }
};

/// The exact sums of a[i] b[j], a[i] a[j] and b[i] b[j], and the count of samples at full scale,
/// for each block that the tile touches.
void sum_second_order(const Stream& stream, const SegmentTile& tile, std::span<std::int64_t> out);

/// The same, but the count stays 0.
void sum_resampled_second_order(const Stream& stream, const ResampledTile& tile,
                                std::span<Limbs> out);

/// The products a[i] a[j] that differ: those with i <= j.
constexpr Index pair_count(Index period) { return period * (period + 1) / 2; }
constexpr Index pair_index(Index i, Index j) { return pair_count(std::max(i, j)) + std::min(i, j); }

/// For each block that the tile touches, the sums of a[i] a[j] b[m] b[n] at
/// `pair_index(i, j) * pair_count + pair_index(m, n)`. Each unit's is rounded to float64.
void sum_fourth_moments(const Stream& stream, const SegmentTile& tile, std::span<Limbs> out);
void sum_resampled_fourth_moments(const Stream& stream, const ResampledTile& tile,
                                  std::span<Limbs> out);

/// The memory that each of a CPU stream's threads allocates in the sums above.
Index moments_thread_bytes(Index period, bool fourth_moments);

/// The sums of A[t] A[t+k], B[t] B[t+k], A[t] B[t+k] and B[t] A[t+k] for one k.
template <typename T>
struct LagProducts {
  T aa;
  T bb;
  T ab;
  T ba;
};

using LagSums = LagProducts<std::int64_t>;

/// With so much scratch memory, a GPU is quickest at lags and spectra. Less changes no sum.
inline constexpr Index ample_series_bytes = Index{42} << 20;

/// Exact lag products: summed directly for a few lags, and by rounded transforms for many.
class LagCorrelator {
 public:
  LagCorrelator(Device device, Index lags, Index gpu_bytes = ample_series_bytes);

  /// What `sum` needs as `scratch` on a GPU, or allocates in each thread on the CPU.
  static Index working_bytes(Device device, Index lags, Index gpu_bytes = ample_series_bytes);

  /// Over the first `own` values of t, and for k from 0 to `lags`; `samples` includes the halo. A
  /// last entry of `out` has the plain sums of A and of B over those t, as `aa` and `bb`.
  void sum(const Stream& stream, Samples samples, Index own, std::span<LagSums> out,
           Bytes scratch) const;

 private:
  Index lags_;
  Index gpu_bytes_;
  std::unique_ptr<Fft> forward_;
  std::unique_ptr<Fft> inverse_;
};

/// For one frequency: the sums of |X|^2, |Y|^2 and conj(X) Y, times `spectrum_scale`.
template <typename T>
struct BinProducts {
  T power_a;
  T power_b;
  T cross_re;
  T cross_im;
};

using BinSums = BinProducts<Limbs>;
inline constexpr double spectrum_scale = 0x1p24;

/// Welch's windows: they overlap by half, rounded down, and start afresh in each capture.
struct WelchWindows {
  Index length;
  Captures captures;

  [[nodiscard]] constexpr Index step() const { return length - length / 2; }
  [[nodiscard]] constexpr Index bins() const { return length / 2 + 1; }

  /// The windows that end within the first so many samples.
  [[nodiscard]] constexpr Index count_in(Index samples) const {
    if (!captures.any()) return count_in_stretch(samples);
    return samples / captures.samples * count_in_stretch(captures.usable()) +
           count_in_stretch(samples % captures.samples - captures.skip);
  }

  /// The windows that start before a sample.
  [[nodiscard]] constexpr Index started_before(Index sample) const {
    return count_in(sample + length - 1);
  }

  [[nodiscard]] constexpr Index start_of(Index window) const {
    if (!captures.any()) return window * step();
    const Index each = count_in_stretch(captures.usable());
    return window / each * captures.samples + captures.skip + window % each * step();
  }

  [[nodiscard]] constexpr Index count_in_stretch(Index samples) const {
    return samples < length ? 0 : (samples - length) / step() + 1;
  }
};

/// The periodic Hann taper.
double hann_taper(Index position, Index length);

/// Periodograms of windows that have had their mean removed and been tapered. Each is rounded to an
/// integer before it is added.
class WelchEstimator {
 public:
  WelchEstimator(Device device, Index length, Captures captures = {},
                 Index gpu_bytes = ample_series_bytes);

  /// What `sum` needs as `scratch` on a GPU, or allocates in each thread on the CPU.
  static Index working_bytes(Device device, Index length, Index gpu_bytes = ample_series_bytes);

  /// Over the record's windows `windows`, the first of which starts at `samples[0]`.
  void sum(const Stream& stream, Samples samples, Range windows, std::span<BinSums> out,
           Bytes scratch) const;

  /// The same, but adds to `out`.
  void add(const Stream& stream, Samples samples, Range windows, std::span<BinSums> out,
           Bytes scratch) const;

 private:
  WelchWindows windows_;
  Index gpu_bytes_;
  Index batch_ = 1;  ///< The windows in one call of `fft_`.
  std::unique_ptr<Fft> fft_;
};

}  // namespace halocorr
