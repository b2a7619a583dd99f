#pragma once

#include "kernels/correlation/correlation.hpp"

// Brings records with captures, or with pulses that start between samples, into the forms that the
// sums of correlation.hpp take. Spans are in the memory of the stream's device.

namespace halocorr {

/// A part of a record. It must hold all that a call reads, with the taps.
struct HeldSamples {
  Samples samples;
  Index first = 0;  ///< Where it starts in the record.

  [[nodiscard]] constexpr Index end() const { return first + static_cast<Index>(samples.size()); }
};

/// Copies segments whose pulses start on samples to `out`, one directly after another.
void gather_segments(const Stream& stream, const PulseTrain& pulses, HeldSamples held,
                     Range segments, std::span<SamplePair> out);

/// The weights of the 16-tap Kaiser sinc, in host memory.
std::span<const double> pulse_filter();

/// Each segment's first pulse less its second, read between the samples. `filter` is a copy of
/// `pulse_filter`.
void resample_segments(const Stream& stream, const PulseTrain& pulses, HeldSamples held,
                       Range segments, const double* filter, std::span<Difference> out);

/// Adds the clipped samples that `segments` read to the counts of their blocks, which are `stride`
/// apart and start with that of the first. A sample counts once in each block that reads it. `tile`
/// gives the levels and the size of a block.
void count_clipped_samples(const Stream& stream, const PulseTrain& pulses, HeldSamples held,
                           Range segments, const SegmentTile& tile, std::int64_t* counts,
                           Index stride);

/// A record with `gap` zeros between its captures, in place of the samples that are skipped. No
/// product at a lag of up to `gap` then joins two captures.
struct SpreadRecord {
  Captures captures;
  Index gap = 0;

  /// Where a sample goes, or else the next that is not skipped.
  [[nodiscard]] constexpr Index place_of(Index sample) const {
    if (!captures.any()) return sample;
    return sample / captures.samples * (captures.usable() + gap) +
           std::max<Index>(0, sample % captures.samples - captures.skip);
  }
};

/// What a pair holds after `spread_samples`. The lag products of a channel with 1 give its sums
/// over the pairs of samples that exist.
enum class SpreadPair : std::uint8_t { a_and_b, a_and_one, b_and_one };

/// Fills `out` from the place of the first sample that is held. Beyond the last it has zeros.
void spread_samples(const Stream& stream, SpreadRecord record, HeldSamples held, SpreadPair pair,
                    std::span<SamplePair> out);

}  // namespace halocorr
