#include "src/correlate/checks.hpp"

#include <fmt/format.h>

#include "io/raster/raster_reader.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"

namespace halocorr {
namespace {

constexpr Index max_capture_samples = Index{1} << 40;

/// In samples. The default block at the longest period just fits.
constexpr double longest_held_block = 1.5e8;

}  // namespace

void check_request(const CorrelateRequest& request) {
  const auto check = [](const char* option, std::optional<Index> value, Index least, Index most) {
    if (value)
      check_range(option, static_cast<double>(*value), static_cast<double>(least),
                  static_cast<double>(most));
  };
  const CorrelationParameters& parameters = request.parameters;
  const RecordChoice& record = request.record;
  check("period", parameters.cuts.period, 1, max_period);
  if (!(parameters.period_fraction >= 0 && parameters.period_fraction < 1))
    throw InputError(compose("the fraction of `period` is {}. Give from 0 to below 1.",
                             parameters.period_fraction));
  check_range("first-pulse", parameters.first_pulse, -0x1p48, 0x1p48);
  check("capture-samples", record.options.capture_samples, 2, max_capture_samples);
  check("capture-skip", parameters.captures.skip, 0, max_capture_samples);
  check("reject-clipped", parameters.reject_clipped, 0, max_samples);
  if (record.names.empty()) throw InputError("correlate needs a record.");
  if (!request.dark.empty() && request.shot.empty())
    throw InputError(
        compose("`dark` is taken from the level of `shot`. Name a shot run too, or leave it out."));
  check("block-segments", parameters.cuts.block_segments, 1, Index{1} << 40);
  check("lags", parameters.lags, 0, max_lag);
  check("spectrum", parameters.spectrum, 2, max_spectrum_length);
  check("channels", record.options.channels, 1, max_channels);
  check("offset", record.options.offset, 0, max_samples);
  check("start", record.start, 0, max_samples);
  check("samples", record.samples, 1, max_samples);
  check_range("sample-rate", parameters.rate(), 1e-9, 1e15);
  check_range("volts-per-count", std::abs(parameters.scale_a()), 1e-30, 1e30);
  check_range("volts-per-count", std::abs(parameters.scale_b()), 1e-30, 1e30);
  if (request.append && request.legacy.empty()) {
    throw InputError(
        compose("`append` adds to the files of `legacy`. Name their folder, or leave it out."));
  }
}

void check_against_record(const RecordInput& input, const CorrelateRequest& request) {
  const CorrelationParameters& parameters = request.parameters;
  const Captures captures = parameters.captures;
  if (!captures.any() && (captures.skip > 0 || request.record.options.layout)) {
    throw InputError(
        compose("`{}` is for triggered captures. Give their length with `capture-samples`.",
                captures.skip > 0 ? "capture-skip" : "layout"));
  }
  if (captures.any() && captures.usable() <= 0) {
    throw InputError(
        compose("`capture-skip` {} leaves nothing of a capture of {} samples. Give less.",
                captures.skip, captures.samples));
  }
  for (const auto& [option, value, beyond] :
       {std::tuple("lags", parameters.lags, 1), {"spectrum", parameters.spectrum, 0}}) {
    if (!captures.any() || !value || *value + beyond <= captures.usable()) continue;
    throw InputError(
        compose("`{}` {} needs more than the {} samples that a capture gives. Give a smaller one.",
                option, *value, captures.usable()));
  }
  if (!parameters.clip_levels) return;
  const auto [lowest, highest] = *parameters.clip_levels;
  for (const SampleType type : input.types()) {
    const Index values = Index{1} << (8 * size_of(type));
    const Index least = type == SampleType::int8 || type == SampleType::int16 ? -values / 2 : 0;
    if (least <= lowest && lowest + 1 < highest && highest < least + values) continue;
    throw InputError(
        compose("`clip-levels` {},{} does not suit {}. Give LO,HI in stored counts, with {} <= LO "
                "< HI <= {} and a value between the two.",
                lowest, highest, name_of(type), least, least + values - 1));
  }
}

void check_period(const RecordInput& input, const CorrelationParameters& parameters) {
  if (parameters.g2 && parameters.cuts.period > max_fourth_moment_period) {
    throw InputError(compose("with `g2`, `period` {} is out of range. Give from 1 to below {}.",
                             parameters.period(), max_fourth_moment_period + 1));
  }
  if (parameters.captures.any() && parameters.pulses().per_capture() == 0) {
    throw InputError(
        compose("the {} samples that a capture gives are shorter than one segment. Check "
                "`capture-samples`, "
                "`capture-skip`, `first-pulse` and `period`.",
                parameters.captures.usable()));
  }
  const double block =
      std::min(parameters.block_seconds() * parameters.rate(), static_cast<double>(input.length()));
  if (parameters.reject_clipped && parameters.has_series() && block > longest_held_block) {
    throw InputError(compose(
        "`reject-clipped` with lags or spectra holds whole blocks in memory, and these have {:.0f} "
        "samples. Lower `block-segments` until they have {:.0f} at most.",
        block, longest_held_block));
  }
}

void check_length(const RecordInput& input, const CorrelationParameters& parameters,
                  Observer& observer) {
  const Index length = input.length();
  const PulseTrain pulses = parameters.pulses();
  const Index segments = pulses.segments_in(length);
  const Index segment = pulses.samples_of({0, 1}).end + pulses.taps().after;
  const RecordInput::Facts facts = input.facts();
  if (segments == 0) {
    throw InputError(
        length == 0
            ? compose(
                  "{} is empty: it gave no samples. Check what writes it, `offset` and `start`.",
                  facts.name)
            : compose("{} has {} samples a channel, shorter than one segment of {}. Give more, "
                      "or a smaller `period`.",
                      facts.name, length, segment));
  }
  const auto require = [&](const char* option, std::optional<Index> value, Index beyond) {
    if (!value || *value + beyond <= length) return;
    const std::string problem =
        compose("`{}` {} needs more than the {} samples of {}", option, *value, length, facts.name)
            .marked();
    if (!facts.live) throw InputError(problem + ". Give a smaller one.");
    observer.warn(Message(problem + ", so it has NaN."));
  };
  require("lags", parameters.lags, 1);
  require("spectrum", parameters.spectrum, 0);
  const Captures captures = parameters.captures;
  const Index left = captures.any()
                         ? captures.samples - pulses.samples_of({0, pulses.per_capture()}).end
                         : length - pulses.samples_of({0, segments}).end;
  if (left > 0) {
    observer.note(fmt::format(
        "the last {} samples{} make no whole segment, and are dropped from the matrices.", left,
        captures.any() ? " of each capture" : ""));
  }
}

}  // namespace halocorr
