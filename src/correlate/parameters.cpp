#include "src/correlate/parameters.hpp"

#include <cmath>

#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"

namespace halocorr {

void CorrelationParameters::set_period(double period) {
  if (!(period >= 1 && period < max_period + 1))
    throw InputError(
        compose("`period` {} is out of range. Give from 1 to below {}.", period, max_period + 1));
  cuts.period = static_cast<Index>(period);
  period_fraction = period - std::floor(period);
}

void CorrelationParameters::centre_pulses_on(double crest) {
  double first = crest - static_cast<double>(cuts.period - 1) / 2;
  if (period_fraction == 0) first = std::round(first);
  first_pulse = first < 0 ? first + period() : first;
}

void CorrelationParameters::check_ranges() const {
  check_count("period", cuts.period, 1, max_period);
  check_range("period", period_fraction, 0, std::nextafter(1.0, 0.0), "the fraction of ");
  check_range("first-pulse", first_pulse, -0x1p48, 0x1p48);
  check_count("reject-clipped", reject_clipped, 0, Index{1} << 48);
  check_count("block-segments", cuts.block_segments, 1, Index{1} << 40);
  check_count("lags", lags, 0, max_lag);
  check_count("spectrum", spectrum, 2, max_spectrum_length);
  check_range("sample-rate", rate(), 1e-9, 1e15);
  check_range("volts-per-count", std::abs(scale_a()), 1e-30, 1e30);
  check_range("volts-per-count", std::abs(scale_b()), 1e-30, 1e30);
}

void CorrelationParameters::check_clip_levels(SampleType type) const {
  if (!clip_levels) return;
  const auto [lowest, highest] = *clip_levels;
  const Index values = Index{1} << (8 * size_of(type));
  const Index least = numpy_kind(type) == 'i' ? -values / 2 : 0;
  if (least <= lowest && lowest + 1 < highest && highest < least + values) return;
  throw InputError(
      compose("`clip-levels` {},{} does not suit {}. Give LO,HI in stored counts, with {} <= LO "
              "< HI <= {} and a value between the two.",
              lowest, highest, name_of(type), least, least + values - 1));
}

void CorrelationParameters::check_g2_period() const {
  if (!g2 || cuts.period <= max_fourth_moment_period) return;
  throw InputError(compose("with `g2`, `period` {} is out of range. Give from 1 to below {}.",
                           period(), max_fourth_moment_period + 1));
}

double CorrelationParameters::start_time_of(Index block) const {
  const auto [whole, fraction] = pulses().pulse(block * cuts.block_segments, 0);
  return (static_cast<double>(whole) + fraction * 0x1p-32) / rate();
}

double CorrelationParameters::block_seconds() const {
  const double segment = captures.any() ? static_cast<double>(captures.samples) /
                                              static_cast<double>(pulses().per_capture())
                                        : 2 * period();
  return static_cast<double>(cuts.block_segments) * segment / rate();
}

}  // namespace halocorr
