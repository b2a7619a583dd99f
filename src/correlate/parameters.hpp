#pragma once

#include <array>
#include <optional>

#include "kernels/correlation/correlation.hpp"

namespace halocorr {

struct CorrelationParameters {
  Segmentation cuts;
  bool g2 = false;
  std::optional<Index> lags;
  std::optional<Index> spectrum;
  std::optional<std::array<double, 2>> volts_per_count;
  std::optional<double> sample_rate;  ///< If absent, the file's own, or else 1.

  double period_fraction = 0;  ///< What the period has beyond `cuts.period`. See `set_period`.
  double first_pulse = 0;      ///< In samples from the start, or from the skip of each capture.
  Captures captures;           ///< `run_correlate` takes their length from the record.

  /// Samples at or beyond these count as clipped. By default they are the ends of the stored type.
  std::optional<std::array<Index, 2>> clip_levels;

  /// Blocks with more clipped samples than this are left out.
  std::optional<Index> reject_clipped;

  /// Throws an `InputError` if it is out of range.
  void set_period(double period);

  /// Sets `first_pulse` so that a pulse has its middle at this position in the record.
  void centre_pulses_on(double crest);

  // Each of these throws an `InputError` for a value that is out of range.
  void check_ranges() const;                      ///< Whatever the record is.
  void check_clip_levels(SampleType type) const;  ///< For a channel of that type.
  void check_g2_period() const;                   ///< Once the period is known.

  [[nodiscard]] double period() const { return static_cast<double>(cuts.period) + period_fraction; }
  [[nodiscard]] PulseTrain pulses() const { return {period(), first_pulse, captures}; }
  [[nodiscard]] bool has_series() const { return lags || spectrum; }
  [[nodiscard]] bool rejects(Index clipped) const {
    return reject_clipped && clipped > *reject_clipped;
  }

  /// Whether lags and spectra must leave out some stretches of the record.
  [[nodiscard]] bool has_gaps() const { return captures.any() || reject_clipped; }

  [[nodiscard]] Index blocks_in(Index samples) const {
    return ceil_div(pulses().segments_in(samples), cuts.block_segments);
  }

  /// In seconds into the record.
  [[nodiscard]] double start_time_of(Index block) const;

  /// The mean time from the start of one block to that of the next.
  [[nodiscard]] double block_seconds() const;

  [[nodiscard]] double scale_a() const { return volts_per_count ? (*volts_per_count)[0] : 1; }
  [[nodiscard]] double scale_b() const { return volts_per_count ? (*volts_per_count)[1] : 1; }
  [[nodiscard]] double rate() const { return sample_rate.value_or(1); }
};

}  // namespace halocorr
