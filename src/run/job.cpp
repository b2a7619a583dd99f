#include "src/run/job.hpp"

#include <fmt/chrono.h>

#include <filesystem>

#include "decomposition/node.hpp"
#include "io/picture/canvas.hpp"
#include "io/result/result_identity.hpp"
#include "io/result/shared_file.hpp"
#include "runtime/compose.hpp"
#include "src/run/report.hpp"
#include "src/run/stage_runner.hpp"

namespace halocorr {
namespace {

/// The steps of `run_job`, in their order.
class JobRun {
 public:
  JobRun(Communicator& ranks, const RunOptions& options, Observer& observer, CommandJob& job)
      : ranks_(ranks), options_(options), job_(job), context_{ranks, observer} {}

  RunSummary run() {
    identify();
    context_.placement = place_ranks(ranks_, options_.resources, context_.observer);
    StageRunner stages(job_.stages(context_), context_, options_);
    check_outputs();
    const bool computes = !context_.was_complete || job_.prints;
    std::optional<Reduction> reduction;
    if (computes && job_.reduces) reduction.emplace(ranks_, context_.placement, context_.observer);
    context_.reduction = reduction ? &*reduction : &reduction.emplace(ranks_, context_.observer);
    if (!context_.was_complete && job_.output.open) open_output();

    summary_.startup_seconds = options_.clock.seconds();
    if (computes && !compute(stages)) {
      summary_.outcome = Outcome::stopped;
    } else {
      publish();
      draw_quicklook(computes);
    }
    if (computes && job_.reduces) summary_.reduction = reduction->method();
    report(stages, reduction->seconds());
    if (summary_.outcome != Outcome::stopped) return summary_;
    throw Error(ExitStatus::stopped,
                compose("stopped with {}% of {} done. To continue, run again with `resume`.",
                        100 * (summary_.work_resumed + summary_.work_computed) /
                            std::max<Index>(1, summary_.work_total),
                        options_.output));
  }

 private:
  /// Stamps the inputs, and with --resume finds out whether the result is complete.
  void identify() {
    if (!job_.is_live) context_.inputs = InputWatch(ranks_, job_.inputs);
    append(job_.layout.attributes, context_.inputs.attributes());
    check_same_layout(ranks_, options_.output, job_.layout);
    if (!job_.output.is_hdf5) return;
    if (std::ranges::count(std::array{".fits", ".fit", ".fts", ".fz", ".gz"},
                           extension_of(options_.output)) > 0)
      context_.observer.warn(options_.output +
                             " is written as uncompressed HDF5, whatever its name says.");
    // Only the root looks: an NFS client would remember that the partial file was not there.
    if (options_.resume)
      context_.was_complete = ranks_.broadcast_flag(ranks_.is_root() && is_complete());
  }

  [[nodiscard]] bool is_complete() const {
    const std::string target = link_target(options_.output);
    const bool interrupted = has_progress(target);
    if (!is_regular_file(target) || (options_.overwrite && interrupted)) return false;
    ResultLayout wanted = job_.layout;
    wanted.attributes.emplace(wanted.attributes.begin(), "command", job_.command);
    const auto change = first_difference(target, wanted, {"device", "halocorr_version"});
    if (!change || options_.overwrite) return !change;
    throw InputError(compose(
        "{} exists, and is not this run's result: {}. Add `overwrite` to replace it{}.",
        options_.output, *change, interrupted ? " and to continue the interrupted run" : ""));
  }

  /// Refuses outputs that cannot or must not be written, before any time is spent.
  void check_outputs() {
    if (options_.time_limit && job_.output.paths.empty())
      throw InputError(compose(
          "`time-limit` needs a result, beside which the progress is kept. Add `output` FILE."));
    if (ranks_.is_root()) {
      std::vector<SideFile> sides = job_.side_files(context_);
      sides.push_back({"quicklook", job_.quicklook.path, png_signature});
      sides.push_back({"report", options_.report, report_signature});
      std::vector<std::string> results = job_.output.paths;
      std::vector<std::string> kept = job_.inputs;
      kept.insert(kept.end(), options_.protected_files.begin(), options_.protected_files.end());
      if (context_.was_complete)
        std::ranges::move(std::exchange(results, {}), std::back_inserter(kept));
      std::ranges::for_each(job_.output.folders, make_folder);
      check_output_paths(results, sides, kept, options_.overwrite, options_.resume);
    }
    ranks_.agree();
  }

  void open_output() {
    const std::string history =
        fmt::format("{:%FT%TZ}: {}", fmt::gmtime(std::time(nullptr)), options_.command_line);
    append(job_.layout.attributes, {{"halocorr_version", std::string(version())},
                                    {"command", job_.command},
                                    {"history", ranks_.broadcast(history)},
                                    {"device", std::string(name_of(context_.placement.device))}});
    const bool resumable = job_.resumable && job_.output.paths.size() == 1;
    output_.emplace(ranks_, options_, job_.output, job_.layout, resumable, context_.observer);
    context_.file = output_->files().at(0).get();
    for (const auto& file : output_->files())
      std::ranges::copy(file->layers(), std::back_inserter(context_.layers));
    if (resumable) context_.progress_folder = output_->progress_folder();
  }

  /// Returns false if the run was stopped.
  bool compute(StageRunner& stages) {
    try {
      const bool has_checkpoints = !context_.progress_folder.empty();
      if (!stages.run(output_ && has_checkpoints ? &*output_ : nullptr)) return false;
      context_.inputs.check_unchanged();
      job_.before_publishing(context_);
      return true;
    } catch (const Error& error) {
      // An input that was changed looks damaged to its reader.
      if (dynamic_cast<const AgreedError*>(&error) == nullptr &&
          error.status() == ExitStatus::bad_input)
        context_.inputs.check_unchanged();
      const std::string saved = job_.salvage();
      if (saved.empty()) throw;
      throw Error(error.status(), Message(error.message().marked() + " " + saved));
    }
  }

  void publish() {
    const auto then = [&] { beside_result([&] { job_.after_publishing(context_); }); };
    const bool is_new = output_ ? output_->publish(then) : (then(), context_.wrote_own_files);
    if (context_.was_complete || !is_new) summary_.outcome = Outcome::already_complete;
    if (!context_.was_complete || !ranks_.is_root()) return;
    // A run that is killed just after its result has taken its name leaves its progress folder.
    const std::string target = link_target(options_.output);
    if (is_present(partial_path(target)) || !is_present(progress_path(target))) return;
    const OutputLock lock(lock_path(target), target);
    ProgressFolder(progress_path(target)).remove();
  }

  void draw_quicklook(bool has_computed) {
    const CommandJob::Quicklook& quicklook = job_.quicklook;
    if (quicklook.path.empty()) return;
    if (has_computed || !quicklook.needs_stages) {
      return beside_result([&] {
        if (ranks_.is_root()) quicklook.draw();
      });
    }
    namespace fs = std::filesystem;
    if (std::error_code absent; fs::last_write_time(quicklook.path, absent) <
                                fs::last_write_time(options_.output, absent)) {
      context_.observer.warn(
          fmt::format("{} does not show {}: only the run that completes it can draw it.",
                      quicklook.path, options_.output));
    }
  }

  void report(const StageRunner& stages, double reduction_seconds) {
    RankReport own{
        ranks_.host(),         context_.placement, stages.largest_plan(),       stages.done(),
        peak_resident_bytes(), job_.bytes_read(),  context_.other_bytes_written};
    own.work.amount -= context_.work_reused;
    own.work.busy.reduce += reduction_seconds;
    if (output_) {
      for (const auto& file : output_->files()) own.bytes_written += file->file().bytes_written();
    }
    const std::vector<std::string> per_rank = ranks_.all_gather(to_json(own, ranks_.rank()));
    add_totals(summary_, per_rank);
    summary_.device = context_.placement.device;
    summary_.ranks = ranks_.size();
    summary_.threads = own.plan.threads;
    summary_.pairs = std::move(context_.pairs);
    summary_.planes = std::move(context_.planes);
    summary_.unconverged_cells = context_.unconverged_cells;
    summary_.planes_reused = context_.planes_reused;
    summary_.work_total =
        stages.total_amount() > 0 ? stages.total_amount() : summary_.work_computed;
    summary_.work_resumed = context_.was_complete ? summary_.work_total - summary_.work_computed
                                                  : stages.resumed_amount();
    summary_.wall_seconds = options_.clock.seconds();
    beside_result([&] {
      if (options_.report.empty() || !ranks_.is_root()) return;
      std::string text = report_json(job_.command, summary_, per_rank);
      if (options_.edit_report) text = options_.edit_report(text);
      write_whole_file(options_.report, std::as_bytes(std::span(text)));
    });
  }

  /// Runs a step whose failure does the result no harm, and has the error say so.
  void beside_result(const std::function<void()>& step) {
    try {
      step();
    } catch (const AgreedError&) {
      throw;
    } catch (const Error& error) {
      if (options_.output.empty() ||
          (context_.was_complete && error.status() == ExitStatus::bad_input))
        throw;
      throw RunError(fmt::format("{} The result {} {}.", error.what(), options_.output,
                                 summary_.outcome == Outcome::stopped
                                     ? compose("can be continued with `resume`").marked()
                                     : "is complete"));
    }
    ranks_.agree();
  }

  Communicator& ranks_;
  const RunOptions& options_;
  CommandJob& job_;
  JobContext context_;
  std::optional<StagedOutput> output_;
  RunSummary summary_;
};

}  // namespace

RunSummary run_job(Communicator& ranks, const RunOptions& options, Observer& observer,
                   CommandJob job) {
  return JobRun(ranks, options, observer, job).run();
}

}  // namespace halocorr
