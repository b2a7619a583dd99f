#include "src/correlate/correlate.hpp"

#include <fmt/core.h>

#include "io/hdf5/contents.hpp"
#include "io/picture/canvas.hpp"
#include "io/records/live_stream.hpp"
#include "runtime/text.hpp"
#include "src/correlate/layout.hpp"
#include "src/correlate/quicklook.hpp"
#include "src/correlate/work.hpp"

namespace halocorr {
namespace {

void check_request(const CorrelateRequest& request) {
  const auto check = [](const char* option, std::optional<Index> value, Index least, Index most) {
    if (value)
      check_range(option, static_cast<double>(*value), static_cast<double>(least),
                  static_cast<double>(most));
  };
  const CorrelationParameters& parameters = request.parameters;
  const RecordChoice& record = request.record;
  check("--period", parameters.cuts.period, 1, max_period);
  if (parameters.g2)
    check("with --g2, --period", parameters.cuts.period, 1, max_fourth_moment_period);
  check("--block-segments", parameters.cuts.block_segments, 1, Index{1} << 40);
  check("--lags", parameters.lags, 0, max_lag);
  check("--spectrum", parameters.spectrum, 2, max_spectrum_length);
  check("--channels", record.options.channels, 1, max_channels);
  check("--offset", record.options.offset, 0, max_samples);
  check("--start", record.start, 0, max_samples);
  check("--samples", record.samples, 1, max_samples);
  check_range("--sample-rate", parameters.rate(), 1e-9, 1e15);
  check_range("--volts-per-count", std::abs(parameters.scale_a()), 1e-30, 1e30);
  check_range("--volts-per-count", std::abs(parameters.scale_b()), 1e-30, 1e30);
  if (request.append && request.legacy.empty()) {
    throw InputError("--append adds to the files of --legacy. Name their folder, or leave it out.");
  }
}

std::unique_ptr<RecordInput> open_input(const Communicator& ranks, const RecordChoice& record,
                                        const RunOptions& options, Observer& observer) {
  if (std::ranges::none_of(record.names, LiveStream::is_live))
    return open_record_files(record, observer);
  if (record.names.size() > 1 || ranks.size() > 1) {
    throw InputError(
        "a live stream is read alone, on one rank. Send both channels through it, and start one "
        "process.");
  }
  return open_live_record(record, options);
}

/// Before a file is read, or after a stream has been. A stream cannot be read again, so there only
/// what leaves no result at all is refused.
void check_length(const RecordInput& input, const CorrelationParameters& parameters,
                  Observer& observer) {
  const Index length = input.length();
  const Index segment = parameters.cuts.segment_samples();
  const RecordInput::Facts facts = input.facts();
  if (length < segment) {
    throw InputError(
        length == 0
            ? fmt::format(
                  "{} is empty: it gave no samples. Check what writes it, --offset and --start.",
                  facts.name)
            : fmt::format("{} has {} samples a channel, shorter than one segment of {}. Give more, "
                          "or a smaller --period.",
                          facts.name, length, segment));
  }
  const auto require = [&](const char* option, std::optional<Index> value, Index beyond) {
    if (!value || *value + beyond <= length) return;
    const std::string problem = fmt::format("{} {} needs more than the {} samples of {}", option,
                                            *value, length, facts.name);
    if (!facts.live) throw InputError(problem + ". Give a smaller one.");
    observer.warn(problem + ", so it has NaN.");
  };
  require("--lags", parameters.lags, 1);
  require("--spectrum", parameters.spectrum, 0);
  if (length % segment != 0) {
    observer.note(
        fmt::format("the last {} samples make no whole segment, and are dropped from the matrices.",
                    length % segment));
  }
}

/// A live run stores its count of samples last, and a run on files first.
bool is_of_a_live_run(const std::string& partial) {
  try {
    const Attributes attributes = list_hdf5_contents(partial).attributes;
    const auto has = [&](const char* name) {
      return std::ranges::count(attributes, name, &Attributes::value_type::first) > 0;
    };
    return has("block_segments") && !has("samples");
  } catch (const Error&) {
    return false;
  }
}

void check_outputs(Run& run, const Communicator& ranks, const CorrelateRequest& request,
                   const RunOptions& options, const RecordInput::Facts& facts) {
  if (!request.legacy.empty() && !request.parameters.sample_rate) {
    throw InputError(
        "--legacy needs a sample rate, and the record states none. Give --sample-rate.");
  }
  const std::string partial = partial_path(link_target(options.output));
  if (ranks.is_root() && !options.overwrite && is_of_a_live_run(partial)) {
    throw InputError(fmt::format(
        "{} exists, and holds the blocks of a live run. Rename it, or pass --overwrite.", partial));
  }
  std::vector<SideFile> sides;
  if (!request.legacy.empty() && ranks.is_root() && !run.is_already_complete())
    sides = LegacyOutput::prepare(request, options);
  sides.push_back({"--quicklook", request.quicklook, png_signature});
  run.check_outputs({options.output}, sides, facts.files);
}

void remark_on_signal(const MomentSums& moments, Observer& observer) {
  for (const int channel : {0, 1}) {
    if (!moments.is_dead(channel)) continue;
    observer.warn(fmt::format(
        "channel {} is dead: it never changes from one period to the next, so its moments are 0 "
        "and what is divided by them is NaN. Check --pick and the cable.",
        channel == 0 ? 'A' : 'B'));
  }
  if (moments.clipped() > 0) {
    observer.note(fmt::format("{} samples are at full scale; /blocks/clipped says where.",
                              moments.clipped()));
  }
}

Arrays with_standard_errors(Arrays totals, const CorrelationParameters& parameters,
                            const Blocks& blocks, Index segments) {
  const Index full_blocks = segments / parameters.cuts.block_segments;
  totals["cross_stderr"] = blocks.standard_error("cross", full_blocks);
  if (parameters.g2) totals["g2_stderr"] = blocks.standard_error("g2", full_blocks);
  return totals;
}

/// The run from the creation of its result on.
void compute_result(Run& run, Communicator& ranks, const CorrelateRequest& request,
                    const RunOptions& options, const ResultLayout& layout, RecordInput& input,
                    CorrelateWork& work, Observer& observer) {
  const CorrelationParameters& parameters = request.parameters;
  const bool live = input.facts().live;
  CorrelationResult result(ranks, options, layout, live, observer);
  std::unique_ptr<LegacyOutput> legacy;
  if (!request.legacy.empty()) {
    legacy = std::make_unique<LegacyOutput>(ranks, request, options,
                                            live ? std::nullopt : std::optional(input.length()),
                                            result.stored().file().staged().is_continued());
  }
  Blocks blocks(parameters, result, legacy.get());
  work.start(run.placement().device, blocks);
  Reduction reduction(ranks, run.placement(), observer);

  const auto count = [&] {
    run.count(reduction);
    run.count_written(result.bytes_written());
  };
  if (live) {
    run.stream();
    check_length(input, parameters, observer);
  } else if (!run.stream(result.stored())) {
    return count();
  }
  input.remark(observer);
  blocks.finish(ranks, reduction);
  work.add_up(reduction);
  remark_on_signal(work.moments(), observer);
  Arrays totals;
  if (ranks.is_root()) {
    totals = with_standard_errors(work.totals(), parameters, blocks, work.moments().segments());
    result.write(totals);
    if (legacy) legacy->stage();
  }
  result.publish(length_attributes(parameters.cuts, input.length()), [&] {
    if (legacy) run.after_result([&] { legacy->finish(); });
  });

  run.after_result([&] {
    if (!request.quicklook.empty())
      draw_correlation_quicklook(totals, parameters, request.quicklook);
  });
  count();
}

}  // namespace

RunSummary run_correlate(Communicator& ranks, const CorrelateRequest& asked, RunOptions options,
                         Observer& observer) {
  check_request(asked);
  check_result_name(options.output);
  const std::unique_ptr<RecordInput> input = open_input(ranks, asked.record, options, observer);
  const RecordInput::Facts facts = input->facts();
  CorrelateRequest request = asked;
  CorrelationParameters& parameters = request.parameters;
  if (!parameters.sample_rate) parameters.sample_rate = facts.sample_rate;
  if (!facts.live) check_length(*input, parameters, observer);

  ResultLayout layout =
      correlation_layout(parameters, facts.live ? std::nullopt : std::optional(input->length()));
  append(layout.attributes, facts.attributes);
  // The entries of earlier attempts exist only if those were asked for them.
  if (!request.legacy.empty()) layout.attributes.emplace_back("legacy", request.legacy);
  Run run(ranks, options, observer, "correlate");
  if (facts.live) {
    options.resume = false;
  } else {
    run.identify(layout, facts.files);
  }
  check_outputs(run, ranks, request, options, facts);
  CorrelateWork work(parameters, *input, options.checkpoint_seconds);
  run.prepare(work, facts.live ? Schedule::until_end_of_input()
                               : Schedule::all(parameters.cuts.units_in(input->length())));

  if (!run.is_already_complete()) {
    append(layout.attributes, run.provenance());
    compute_result(run, ranks, request, options, layout, *input, work, observer);
  } else {
    if (!request.legacy.empty()) LegacyOutput::catch_up(ranks, request, options, input->length());
    run.warn_if_not_drawn(request.quicklook);
  }
  return run.finish(input->bytes_read(), 0);
}

}  // namespace halocorr
