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
  const CorrelationParameters& parameters = request.parameters;
  const RecordChoice& record = request.record;
  parameters.check_ranges();
  check_count("capture-samples", record.options.capture_samples, 2, max_capture_samples);
  check_count("capture-skip", parameters.captures.skip, 0, max_capture_samples);
  if (record.names.empty()) throw InputError("correlate needs a record.");
  if (!request.dark.empty() && request.shot.empty())
    throw InputError(
        compose("`dark` is taken from the level of `shot`. Name a shot run too, or leave it out."));
  check_count("channels", record.options.channels, 1, max_channels);
  check_count("offset", record.options.offset, 0, max_samples);
  check_count("start", record.start, 0, max_samples);
  check_count("samples", record.samples, 1, max_samples);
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
  for (const SampleType type : input.types()) parameters.check_clip_levels(type);
}

void check_period(const RecordInput& input, const CorrelationParameters& parameters) {
  parameters.check_g2_period();
  if (parameters.captures.any() && parameters.pulses().per_capture() == 0) {
    throw InputError(
        compose("the {} samples that a capture gives are shorter than one segment. Check "
                "`capture-samples`, `capture-skip`, `first-pulse` and `period`.",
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
