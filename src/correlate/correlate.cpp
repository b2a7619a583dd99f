#include "src/correlate/correlate.hpp"

#include <fmt/format.h>

#include "io/hdf5/contents.hpp"
#include "io/records/live_stream.hpp"
#include "runtime/compose.hpp"
#include "src/correlate/block_series.hpp"
#include "src/correlate/checks.hpp"
#include "src/correlate/layout.hpp"
#include "src/correlate/quicklook.hpp"
#include "src/correlate/reference_file.hpp"
#include "src/correlate/remarks.hpp"
#include "src/correlate/work.hpp"
#include "src/run/job.hpp"

namespace halocorr {
namespace {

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

/// On the root, before any work.
std::vector<SideFile> prepare_outputs(const CorrelateRequest& request, const RunOptions& options,
                                      bool was_complete) {
  const std::string partial = partial_path(link_target(options.output));
  if (!options.overwrite && is_of_a_live_run(partial)) {
    throw InputError(compose(
        "{} exists, and holds the blocks of a live run. Rename it, or pass `overwrite`.", partial));
  }
  if (request.legacy.empty() || was_complete) return {};
  return LegacyOutput::prepare(request, options);
}

/// Whether it is a result from before there was /allan, which `--resume` must still find complete.
bool lacks_allan(const std::string& result) {
  try {
    return is_regular_file(result) && list_hdf5_contents(result).find("allan/tau") == nullptr;
  } catch (const Error&) {
    return false;
  }
}

/// What a run has from the opening of its result on, and the hooks of its job.
class Correlation {
 public:
  Correlation(Communicator& ranks, const CorrelateRequest& request, const RunOptions& options,
              RecordInput& input, Observer& observer)
      : request_(request),
        parameters_(request.parameters),
        options_(options),
        input_(input),
        observer_(observer),
        live_(input.facts().live),
        layout_(correlation_layout(request, known_length())),
        watch_(parameters_, observer),
        work_(parameters_, input, request.fit_period ? nullptr : &watch_,
              options.checkpoint_seconds, [this] { flush(); }) {
    if (options.resume && !options.overwrite &&
        ranks.broadcast_flag(ranks.is_root() && lacks_allan(link_target(options.output))))
      layout_ = without_allan(layout_);
    if (request.shot.empty()) return;
    const ReferenceRun shot = open_reference_run("shot", request.shot);
    std::optional<ReferenceRun> dark;
    if (!request.dark.empty()) dark = open_reference_run("dark", request.dark);
    calibration_ = std::make_unique<Calibration>(shot, dark, parameters_, warnings_to(observer));
  }

  CommandJob job() {
    const RecordInput::Facts facts = input_.facts();
    CommandJob job{.command = "correlate",
                   .inputs = facts.files,
                   .bytes_read = [this] { return input_.bytes_read(); },
                   .layout = live_ ? CorrelationResult::without_blocks(layout_) : layout_,
                   .output = hdf5_output(options_.output),
                   .stages = [this](JobContext& context) { return stages(context); },
                   .resumable = !live_,
                   .reduces = true,
                   .is_live = live_,
                   .side_files =
                       [this](JobContext& context) {
                         return prepare_outputs(request_, options_, context.was_complete);
                       },
                   .before_publishing = [this](JobContext& context) { write_totals(context); },
                   .after_publishing = [this](JobContext& context) { finish_legacy(context); },
                   .salvage = [this] { return salvage(); },
                   .quicklook = {request_.quicklook, [this] { draw(); }, true}};
    append(job.layout.attributes, facts.attributes);
    for (const std::string& earlier : {request_.shot, request_.dark}) {
      if (!earlier.empty()) job.inputs.push_back(earlier);
    }
    // The entries of earlier attempts exist only if those were asked for them.
    if (!request_.legacy.empty()) job.layout.attributes.emplace_back("legacy", request_.legacy);
    return job;
  }

 private:
  [[nodiscard]] std::optional<Index> known_length() const {
    return live_ ? std::nullopt : std::optional(input_.length());
  }

  Stages stages(const JobContext& chosen) {
    if (const auto cap = chosen.placement.memory_cap) work_.keep_within(*cap);
    return {{&work_, live_ ? Schedule::until_end_of_input() : Schedule::all(work_.units()),
             [this](JobContext& context) { return start(context); }}};
  }

  bool start(JobContext& context) {
    result_ = std::make_unique<CorrelationResult>(context.ranks, *context.file, options_.output,
                                                  layout_, live_);
    if (!request_.legacy.empty())
      legacy_ = std::make_unique<LegacyOutput>(context.ranks, request_, options_, known_length(),
                                               context.file->is_continued());
    blocks_ = std::make_unique<Blocks>(parameters_, calibration_.get(), *result_, legacy_.get());
    series_ = std::make_unique<BlockSeries>(
        parameters_, calibration_.get(),
        StoredBlocks{parameters_.cuts.period, parameters_.reject_clipped.has_value(),
                     std::bind_front(&CorrelationResult::read_blocks, result_.get())});
    work_.start(context.placement.device, *blocks_);
    return true;
  }

  /// On the root, once so many full blocks can be read back.
  void update_totals(Index full_blocks) {
    totals_ = work_.totals();
    series_->extend_to(full_blocks);
    series_->add_to(totals_);
  }

  /// Lets the user and other programs see a live stream so far.
  void flush() {
    if (blocks_->closed() == flushed_blocks_) return;
    flushed_blocks_ = blocks_->closed();
    blocks_->write_pending();
    update_totals(flushed_blocks_);
    result_->write(totals_);
    blocks_->flush();
    try {
      if (!request_.quicklook.empty()) draw();
    } catch (const Error& error) {
      // A picture is no reason to lose a stream.
      if (!std::exchange(has_failed_to_draw_, true)) observer_.warn(error.what());
    }
    observer_.note(running_figures(parameters_, flushed_blocks_,
                                   {work_.moments(), work_.kept_moments()}, totals_));
  }

  void draw() const {
    draw_correlation_quicklook(totals_, series_->histories(), parameters_, request_.quicklook,
                               live_);
  }

  void write_totals(JobContext& context) {
    if (live_) check_length(input_, parameters_, observer_);
    input_.remark(observer_);
    watch_.judge();
    blocks_->finish(context.ranks, *context.reduction);
    work_.add_up(*context.reduction);
    if (context.ranks.is_root()) {
      update_totals(work_.moments().segments() / parameters_.cuts.block_segments);
      if (parameters_.g2) totals_["g2_stderr"] = series_->g2_error();
      result_->write(totals_);
      if (legacy_) legacy_->stage();
    }
    note_result(parameters_, {work_.moments(), work_.kept_moments()}, totals_, observer_);
    warn_of_result(parameters_, {work_.moments(), work_.kept_moments()}, totals_,
                   calibration_.get(), warnings_to(observer_));
    result_->close(length_attributes(parameters_, input_.length()));
    context.other_bytes_written = result_->bytes_written();
  }

  void finish_legacy(JobContext& context) {
    if (request_.legacy.empty()) return;
    if (context.was_complete)
      return LegacyOutput::catch_up(context.ranks, request_, options_, input_.length());
    if (context.ranks.is_root()) legacy_->finish();
    legacy_.reset();
  }

  std::string salvage() {
    if (!live_ || !blocks_) return "";
    blocks_->salvage();
    if (result_->blocks_kept() == 0) return "";
    return fmt::format("The first {} blocks are kept in {}.", result_->blocks_kept(),
                       partial_path(link_target(options_.output)));
  }

  const CorrelateRequest& request_;
  const CorrelationParameters& parameters_;
  const RunOptions& options_;
  RecordInput& input_;
  Observer& observer_;
  bool live_;
  ResultLayout layout_;
  std::unique_ptr<Calibration> calibration_;
  PeriodWatch watch_;
  CorrelateWork work_;
  std::unique_ptr<CorrelationResult> result_;
  std::unique_ptr<LegacyOutput> legacy_;
  std::unique_ptr<Blocks> blocks_;
  std::unique_ptr<BlockSeries> series_;
  Arrays totals_;
  Index flushed_blocks_ = 0;
  bool has_failed_to_draw_ = false;
};

}  // namespace

RunSummary run_correlate(Communicator& ranks, const CorrelateRequest& asked, RunOptions options,
                         Observer& observer) {
  check_request(asked);

  const std::unique_ptr<RecordInput> input = open_input(ranks, asked.record, options, observer);
  const RecordInput::Facts facts = input->facts();
  CorrelateRequest request = asked;
  CorrelationParameters& parameters = request.parameters;
  if (parameters.sample_rate && facts.sample_rate && parameters.sample_rate != facts.sample_rate) {
    observer.warn(compose("`sample-rate` {} is used, though {} gives {} Hz.",
                          *parameters.sample_rate, facts.name, *facts.sample_rate));
  }
  if (!parameters.sample_rate) parameters.sample_rate = facts.sample_rate;
  parameters.captures.samples = facts.capture_samples;
  check_against_record(*input, request);
  if (request.fit_period || request.fit_first_pulse) fit_pulses(ranks, *input, request, observer);
  check_period(*input, parameters);
  if (!facts.live) check_length(*input, parameters, observer);

  if (!request.legacy.empty() && !parameters.sample_rate) {
    throw InputError(
        compose("`legacy` needs a sample rate, and the record states none. Give `sample-rate`."));
  }
  if (facts.live) options.resume = false;
  std::ranges::copy(facts.lists, std::back_inserter(options.protected_files));
  Correlation correlation(ranks, request, options, *input, observer);
  return run_job(ranks, options, observer, correlation.job());
}

}  // namespace halocorr
