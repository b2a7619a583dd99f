#include "src/correlate/tiling.hpp"

#include <cmath>

namespace halocorr {
namespace {

/// Sizes that the planner only tries can be beyond any integer.
Index at_most(double count, Index most) {
  return static_cast<Index>(std::min({std::ceil(count), static_cast<double>(most), 0x1p48}));
}

}  // namespace

RecordTiling::RecordTiling(const CorrelationParameters& parameters, bool is_stream)
    : cuts_(parameters.cuts),
      pulses_(parameters.pulses()),
      period_(parameters.period()),
      has_whole_blocks_(parameters.reject_clipped && parameters.has_series()),
      grain_(has_whole_blocks_ ? cuts_.units_per_block() : 1),
      lead_(is_stream || parameters.has_series() || parameters.captures.any()
                ? pulses_.pulse(0, 0).whole
                : 0),
      series_halo_(std::max(parameters.lags.value_or(0), parameters.spectrum.value_or(1) - 1)),
      // Even without lags, a tile may end with samples from before the next block's first segment.
      halo_blocks_(has_whole_blocks_ ? ceil_div(std::max<Index>(1, series_halo_),
                                                cuts_.block_segments * cuts_.segment_samples())
                                     : 0) {}

Index RecordTiling::first_sample(Index unit) const {
  return pulses_.pulse(first_segment(unit), 0).whole - (unit == 0 ? lead_ : 0);
}

Index RecordTiling::units_in(Index length) const {
  const Index started = pulses_.started_before(length);
  return started == 0 ? 0 : cuts_.unit_of(started - 1) / grain_ + 1;
}

Index RecordTiling::halo_units() const {
  return ceil_div(series_halo_, unit_segments() * cuts_.segment_samples());
}

RecordTile RecordTiling::tile(Range units, Index length) const {
  const Range all{0, length};
  const Range segments{0, pulses_.segments_in(length)};
  const Range own{first_sample(units.begin), first_sample(units.end)};
  const Index reach = std::max(own.end + series_halo_,
                               first_sample(units.end + halo_blocks_) + pulses_.taps().after);
  return {
      .units = units.scaled(grain_).within({0, cuts_.unit_of(pulses_.started_before(length)) + 1}),
      .segments = Range{first_segment(units.begin), first_segment(units.end)}.within(segments),
      .own = own.within(all),
      .held = Range{own.begin - pulses_.taps().before, reach}.within(all),
      .held_segments_end = std::min(first_segment(units.end + halo_blocks_), segments.end)};
}

Index RecordTiling::most_segments(Index units, Index length) const {
  return at_most(static_cast<double>(units) * static_cast<double>(unit_segments()),
                 pulses_.segments_in(length));
}

Index RecordTiling::most_samples(Index units, Index length) const {
  const double segments =
      static_cast<double>(units + halo_blocks_) * static_cast<double>(unit_segments());
  double samples = segments * 2 * period_;
  if (const auto each = static_cast<double>(pulses_.per_capture()); each > 0) {
    const double unused = static_cast<double>(pulses_.captures().samples) - each * 2 * period_;
    samples += std::ceil(segments / each) * (unused + 1);
  }
  const Index beyond = lead_ + series_halo_ + (pulses_.resamples() ? pulse_taps : 0);
  return at_most(samples + static_cast<double>(beyond), length);
}

Index RecordTiling::most_blocks(Index units) const {
  return has_whole_blocks_ ? units + halo_blocks_
                           : ceil_div(units - 1, cuts_.units_per_block()) + 1;
}

}  // namespace halocorr
