#pragma once

#include <array>
#include <variant>

#include "kernels/common/atomics.hpp"
#include "kernels/correlation/cutting.hpp"
#include "kernels/correlation/maths.hpp"

// The functions of cutting.hpp, for one cell of a grid on either device.

namespace halocorr::correlation {

/// The filter is tabulated for 2 to this power of steps from one sample to the next.
inline constexpr int phase_bits = 10;

/// A row for each segment.
struct SegmentRows {
  PulseTrain pulses;
  HeldSamples held;
  Range segments;

  [[nodiscard]] HALOCORR_SHARED const SamplePair* at(Index sample) const {
    return held.samples.data() + (sample - held.first);
  }
};

struct GatherSegments : SegmentRows {
  SamplePair* out;

  [[nodiscard]] constexpr Shape grid() const { return {segments.size(), 2 * pulses.width()}; }

  HALOCORR_SHARED void operator()(Index row, Range cols, Index stride) const {
    const SamplePair* const from = at(pulses.pulse(segments.begin + row, 0).whole);
    for (Index i = cols.begin; i < cols.end; i += stride) out[row * grid().cols + i] = from[i];
  }
};

struct ResampleSegments : SegmentRows {
  const double* filter;
  Difference* out;

  /// A CPU makes the positions of a pulse side by side, and a GPU has a thread for each.
#ifdef __CUDA_ARCH__
  static constexpr int at_once = 1;
#else
  static constexpr int at_once = 8;
#endif
  using Values = std::array<double, at_once>;

  [[nodiscard]] constexpr Shape grid() const { return {segments.size(), pulses.width()}; }

  /// Adds `count` positions of a pulse, from `first` on, times `sign`.
  HALOCORR_SHARED void add_pulse(PulseTrain::Position start, Index first, int count, double sign,
                                 Values& a, Values& b) const {
    constexpr std::uint32_t per_phase = std::uint32_t{1} << (32 - phase_bits);
    const double* const below = filter + start.fraction / per_phase * pulse_taps;
    const double between = start.fraction % per_phase * (1.0 / per_phase);
    const SamplePair* const from = at(start.whole + first - pulses.taps().before);
    std::array<double, pulse_taps + at_once - 1> of_a;
    std::array<double, pulse_taps + at_once - 1> of_b;
    HALOCORR_UNROLL(16)
    for (int i = 0; i < pulse_taps + at_once - 1; ++i) {
      const SamplePair pair = from[std::min(i, pulse_taps + count - 2)];
      of_a[i] = pair.a;
      of_b[i] = pair.b;
    }
    HALOCORR_UNROLL(16)
    for (int tap = 0; tap < pulse_taps; ++tap) {
      const double weight = sign * (below[tap] + between * (below[pulse_taps + tap] - below[tap]));
      for (int i = 0; i < at_once; ++i) {
        a[i] += weight * of_a[tap + i];
        b[i] += weight * of_b[tap + i];
      }
    }
  }

  HALOCORR_SHARED void operator()(Index row, Range cols, Index stride) const {
    const PulseTrain::Position early = pulses.pulse(segments.begin + row, 0);
    const PulseTrain::Position late = pulses.pulse(segments.begin + row, 1);
    for (Index first = cols.begin; first < cols.end; first += stride * at_once) {
      const auto count = static_cast<int>(std::min(Index{at_once}, cols.end - first));
      std::array<Values, 4> sums{};
      add_pulse(early, first, count, 1, sums[0], sums[1]);
      add_pulse(late, first, count, -1, sums[2], sums[3]);
      for (int i = 0; i < count; ++i) {
        out[row * pulses.width() + first + i] = {static_cast<float>(sums[0][i] + sums[2][i]),
                                                 static_cast<float>(sums[1][i] + sums[3][i])};
      }
    }
  }
};

struct CountClipped : SegmentRows {
  SegmentTile levels;
  std::int64_t* counts;
  Index block_stride;

  /// A segment reads at most this many samples.
  [[nodiscard]] constexpr Shape grid() const {
    return {segments.size(), 2 * pulses.width() + 1 + pulses.taps().size()};
  }

  HALOCORR_SHARED void operator()(Index row, Range cols, Index stride) const {
    const Index segment = segments.begin + row;
    const Index size = levels.cuts.block_segments;
    Range own = pulses.samples_read(segment);
    if (segment % size != 0) own.begin = std::max(own.begin, pulses.samples_read(segment - 1).end);
    int count = 0;
    for (Index i = cols.begin; i < std::min(cols.end, own.size()); i += stride)
      count += count_clipped(*at(own.begin + i), levels);
    if (count == 0) return;
    add_atomically<std::int64_t>(counts[(segment / size - segments.begin / size) * block_stride],
                                 count);
  }
};

struct SpreadSamples {
  SpreadRecord record;
  HeldSamples held;
  SpreadPair pair;
  std::span<SamplePair> out;
  Index first_place = record.place_of(held.first);

  [[nodiscard]] constexpr Shape grid() const { return {1, static_cast<Index>(out.size())}; }

  HALOCORR_SHARED void operator()(Index /*row*/, Index col) const {
    Index sample = first_place + col;
    if (const Captures captures = record.captures; captures.any()) {
      const Index capture = sample / (captures.usable() + record.gap);
      const Index within = sample - capture * (captures.usable() + record.gap);
      sample = within < captures.usable() ? capture * captures.samples + captures.skip + within
                                          : held.end();
    }
    if (sample >= held.end()) {
      out[col] = {};
      return;
    }
    const SamplePair found = held.samples[sample - held.first];
    out[col] = pair == SpreadPair::a_and_b
                   ? found
                   : SamplePair{pair == SpreadPair::a_and_one ? found.a : found.b, 1};
  }
};

using CuttingStep = std::variant<GatherSegments, ResampleSegments, CountClipped, SpreadSamples>;

void apply_on_gpu(const Stream& stream, const CuttingStep& step);

}  // namespace halocorr::correlation
