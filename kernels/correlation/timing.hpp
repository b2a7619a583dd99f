#pragma once

#include "runtime/exact.hpp"

// Where the pulses and segments of a record lie among its samples.

namespace halocorr {

/// A record of triggered captures, which follow one another in the file but not in time.
struct Captures {
  Index samples = 0;  ///< In each capture. 0 stands for one unbroken record.
  Index skip = 0;     ///< At the start of each, which nothing uses.

  [[nodiscard]] constexpr bool any() const { return samples > 0; }
  [[nodiscard]] constexpr Index usable() const { return samples - skip; }

  /// The samples that are used, of a record of `length`.
  [[nodiscard]] constexpr Index usable_in(Index length) const {
    return any() ? length / samples * usable() : length;
  }
};

/// The filter that reads a record between its samples.
inline constexpr int pulse_taps = 16;

/// Pulse k of a record or capture starts at `first_pulse + k * period`, and a segment is two
/// pulses. Segments count on through the captures, from the first whose samples all exist.
///
/// Positions are 128-bit fixed-point numbers, so they are as exact after hours as at the start.
class PulseTrain {
 public:
  struct Position {
    Index whole;
    std::uint32_t fraction;  ///< In units of 2^-32.
  };

  /// `period` is from 1 to below 2^11, and `first_pulse` counts from the end of a capture's skip.
  constexpr PulseTrain(double period, double first_pulse, Captures captures)
      : step_(fixed(period)),
        origin_(fixed(first_pulse)),
        resamples_(step_ % one != 0 || origin_ % one != 0),
        captures_(captures) {
    // Positions are rounded, so that five periods of 8.2 make 41 although 8.2 is stored a bit
    // short.
    origin_ += one >> 33;
    origin_ += 2 * step_ * segments_before(taps().before);
    per_capture_ = captures.any() ? segments_within(captures.usable()) : 0;
  }

  /// The positions of a pulse that are used.
  [[nodiscard]] constexpr Index width() const { return static_cast<Index>(step_ >> bits); }

  /// Whether pulses start between samples.
  [[nodiscard]] constexpr bool resamples() const { return resamples_; }
  [[nodiscard]] constexpr const Captures& captures() const { return captures_; }
  [[nodiscard]] constexpr Index per_capture() const { return per_capture_; }

  /// The samples around a position that its value depends on.
  [[nodiscard]] constexpr Halo taps() const {
    return resamples_ ? Halo{pulse_taps / 2 - 1, pulse_taps / 2} : Halo{};
  }

  /// Where a segment's pulse 0 or 1 starts. Its pulse 2 is where the segment ends.
  [[nodiscard]] constexpr Position pulse(Index segment, int which) const {
    const Index capture = captures_.any() ? segment / per_capture_ : 0;
    const Int128 place = origin_ + step_ * (2 * (segment - capture * per_capture_) + which);
    return {capture * captures_.samples + captures_.skip + static_cast<Index>(place >> bits),
            static_cast<std::uint32_t>(place >> (bits - 32))};
  }

  /// From the first sample of some segments to the end of the last, without their taps.
  [[nodiscard]] constexpr Range samples_of(Range segments) const {
    return {pulse(segments.begin, 0).whole, pulse(segments.end - 1, 2).whole};
  }

  /// The samples that a segment's values depend on.
  [[nodiscard]] constexpr Range samples_read(Index segment) const {
    return {pulse(segment, 0).whole - taps().before,
            pulse(segment, 1).whole + width() + taps().after};
  }

  /// Where a segment's share of the record starts. The first of a record or a capture also has what
  /// comes before it.
  [[nodiscard]] constexpr Index border_before(Index segment) const {
    if (captures_.any() && segment % per_capture_ == 0)
      return segment / per_capture_ * captures_.samples;
    return segment == 0 ? 0 : pulse(segment, 0).whole;
  }

  /// The whole segments of a record. Its captures must be whole.
  [[nodiscard]] constexpr Index segments_in(Index samples) const {
    return captures_.any() ? samples / captures_.samples * per_capture_ : segments_within(samples);
  }

  /// The segments that start before a sample.
  [[nodiscard]] constexpr Index started_before(Index sample) const {
    if (!captures_.any()) return segments_before(sample);
    const Index in_last = segments_before(sample % captures_.samples - captures_.skip);
    return sample / captures_.samples * per_capture_ + std::min(in_last, per_capture_);
  }

 private:
  static constexpr int bits = 52;
  static constexpr Int128 one = Int128{1} << bits;

  static constexpr Int128 fixed(double value) { return static_cast<Int128>(value * 0x1p52); }

  [[nodiscard]] constexpr Index count_below(Int128 limit) const {
    return limit <= origin_ ? 0 : static_cast<Index>((limit - origin_ - 1) / (2 * step_) + 1);
  }

  [[nodiscard]] constexpr Index segments_before(Index sample) const {
    return count_below(sample * one);
  }

  [[nodiscard]] constexpr Index segments_within(Index samples) const {
    return count_below((samples - width() - taps().after + 1) * one - step_);
  }

  Int128 step_;
  Int128 origin_;
  bool resamples_;
  Captures captures_;
  Index per_capture_ = 0;
};

}  // namespace halocorr
