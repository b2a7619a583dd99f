#include "src/run.hpp"

#include <fmt/chrono.h>

#include <array>

#include "decomposition/node.hpp"
#include "io/file.hpp"
#include "io/paths.hpp"
#include "runtime/text.hpp"
#include "src/report.hpp"

namespace halocorr {

std::string_view version() { return HALOCORR_VERSION; }

Run::Run(Communicator& ranks, const RunOptions& options, Observer& observer, std::string command)
    : ranks_(ranks), options_(options), observer_(observer), command_(std::move(command)) {}

void Run::check_outputs(const std::vector<std::string>& results, std::vector<SideFile> sides,
                        std::vector<std::string> inputs) {
  sides.push_back({"--report", options_.report, R"("program": "halocorr")"});
  inputs.insert(inputs.end(), options_.protected_files.begin(), options_.protected_files.end());
  if (ranks_.is_root()) check_output_paths(results, sides, inputs, options_.overwrite);
  ranks_.agree();
}

void Run::prepare(TileWork& work, const Schedule& schedule) {
  placement_ = place_ranks(ranks_, options_.resources, observer_);
  pipeline_ = std::make_unique<Pipeline>(ranks_, placement_, work, schedule, observer_);
  summary_ = {.device = placement_.device,
              .ranks = ranks_.size(),
              .threads = pipeline_->plan().threads,
              .work_total = pipeline_->total_amount()};
}

Attributes Run::provenance() {
  const std::string history =
      fmt::format("{:%FT%TZ}: {}", fmt::gmtime(std::time(nullptr)), options_.command_line);
  return {{"halocorr_version", std::string(version())},
          {"command", command_},
          {"history", ranks_.broadcast(history)},
          {"device", std::string(name_of(placement_.device))}};
}

void Run::stream() {
  summary_.startup_seconds = options_.clock.seconds();
  done_ = pipeline_->run();
}

void Run::count(const Reduction& reduction, Index bytes_written) {
  summary_.reduction = reduction.method();
  done_.busy.reduce += reduction.seconds();
  other_bytes_written_ += bytes_written;
}

RunSummary Run::finish(Index bytes_read, Index written_per_unit) {
  const RankReport own{.host = ranks_.host(),
                       .placement = placement_,
                       .plan = pipeline_->plan(),
                       .work = done_,
                       .peak_memory = peak_resident_bytes(),
                       .bytes_read = bytes_read,
                       .bytes_written = done_.units * written_per_unit + other_bytes_written_};
  const std::vector<std::string> per_rank = ranks_.all_gather(to_json(own, ranks_.rank()));
  add_totals(summary_, per_rank);
  if (summary_.work_total == 0) summary_.work_total = summary_.work_computed;
  summary_.wall_seconds = options_.clock.seconds();
  after_result([&] {
    if (options_.report.empty()) return;
    const std::string text = report_json(command_, summary_, per_rank);
    write_whole_file(options_.report, std::as_bytes(std::span(text)));
  });
  return summary_;
}

void Run::after_result(const std::function<void()>& write) {
  try {
    if (ranks_.is_root()) write();
  } catch (const Error& error) {
    throw RunError(fmt::format("{} The result {} is complete.", error.what(), options_.output));
  }
  ranks_.agree();
}

void require_cpu_for_simulation(RunOptions& options) {
  if (options.resources.device == Device::gpu) {
    throw InputError(
        "simulate runs on the CPU, so that a seed means one result. Leave out --device.");
  }
  options.resources.device = Device::cpu;
}

void check_result_name(const std::string& path) {
  const std::string extension = extension_of(path);
  constexpr std::array others{".tif", ".tiff", ".png", ".npy"};
  if (std::ranges::find(others, extension) == others.end()) return;
  throw InputError(fmt::format(
      "-o {}: results are HDF5. Name it .h5 or .nc, then export a layer to {}.", path, extension));
}

}  // namespace halocorr
