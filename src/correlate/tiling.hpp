#pragma once

#include "src/correlate/parameters.hpp"

namespace halocorr {

/// What a tile covers.
struct RecordTile {
  Range units;     ///< Those of `Segmentation`.
  Range segments;  ///< Their whole segments.
  Range own;       ///< The samples at which its lag products and spectral windows start.
  Range held;      ///< All the samples that it needs.
  Index held_segments_end = 0;  ///< Of the whole segments in its own blocks and its halo's.
};

/// Cuts a record into the units of the pipeline. They are those of `Segmentation`, unless lags or
/// spectra must leave out rejected blocks. A tile must then see every clipped sample of the blocks
/// that it touches, so a unit is a block, and the halo is whole blocks too.
class RecordTiling {
 public:
  /// A stream must be read from its start. A file need not be, before its first pulse.
  RecordTiling(const CorrelationParameters& parameters, bool is_stream);

  [[nodiscard]] const PulseTrain& pulses() const { return pulses_; }
  [[nodiscard]] bool has_whole_blocks() const { return has_whole_blocks_; }
  [[nodiscard]] Index units_in(Index length) const;
  [[nodiscard]] Index halo_units() const;
  [[nodiscard]] RecordTile tile(Range units, Index length) const;

  // Bounds for any tile of so many units.

  [[nodiscard]] Index most_segments(Index units, Index length) const;
  [[nodiscard]] Index most_samples(Index units, Index length) const;
  [[nodiscard]] Index most_blocks(Index units) const;

 private:
  [[nodiscard]] Index first_segment(Index unit) const { return cuts_.first_segment(unit * grain_); }
  [[nodiscard]] Index first_sample(Index unit) const;
  [[nodiscard]] Index unit_segments() const { return first_segment(1); }

  Segmentation cuts_;
  PulseTrain pulses_;
  double period_;
  bool has_whole_blocks_;
  Index grain_;        ///< The units of `Segmentation` in one of these.
  Index lead_;         ///< The samples before the first segment that the first unit takes.
  Index series_halo_;  ///< In samples.
  Index halo_blocks_;
};

}  // namespace halocorr
