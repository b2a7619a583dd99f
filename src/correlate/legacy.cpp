#include "src/correlate/legacy.hpp"

#include <fcntl.h>

#include "io/paths.hpp"

namespace halocorr {
namespace {

ExistingFiles policy_of(const CorrelateRequest& request, const RunOptions& options) {
  if (request.append) return ExistingFiles::append;
  return options.overwrite ? ExistingFiles::overwrite : ExistingFiles::refuse;
}

Index entry_values(const CorrelationParameters& parameters) {
  const Index square = parameters.cuts.period * parameters.cuts.period;
  return parameters.g2 ? square * square : square;
}

std::string folder_lock(const std::string& folder) {
  return lock_path(folder + "/.halocorr-spool");
}

}  // namespace

std::vector<SideFile> LegacyOutput::prepare(const CorrelateRequest& request,
                                            const RunOptions& options) {
  LegacyFiles::prepare(request.legacy, policy_of(request, options),
                       entry_values(request.parameters));
  std::vector<SideFile> files;
  for (const std::string& path : LegacyFiles::paths_in(request.legacy)) {
    files.insert(files.end(), {{"--legacy", path}, {"--legacy", partial_path(path)}});
  }
  return files;
}

LegacyOutput::LegacyOutput(Communicator& ranks, const CorrelateRequest& request,
                           const RunOptions& options, std::optional<Index> samples,
                           ResumableResult& result)
    : folder_(request.legacy),
      existing_(policy_of(request, options)),
      header_{4 * request.parameters.cuts.period * request.parameters.cuts.block_segments,
              request.parameters.rate(), entry_values(request.parameters), !samples},
      blocks_(request.parameters.cuts.blocks_in(samples.value_or(0))),
      spool_path_(result.folder().side_file("legacy")) {
  if (ranks.is_root()) lock_.emplace(folder_lock(folder_), folder_);
  if (!samples) return;
  const Index size = blocks_ * (header_.entry_values + 1) * Index{sizeof(double)};
  if (ranks.is_root() && !result.file().staged().is_continued()) {
    check_free_space(spool_path_, size);
    const File spool(spool_path_, O_WRONLY | O_CREAT, spool_path_);
    spool.write_at(size - 1, std::array{std::byte{}});
    spool.sync();
    sync_name(spool_path_);
  }
  ranks.agree();
  spool_ = std::make_unique<File>(spool_path_, O_WRONLY, spool_path_);
  if (spool_->size() == size) return;
  throw InputError("the progress record " + spool_path_ +
                   " is damaged. Start afresh, without --resume.");
}

void LegacyOutput::check_finished(const CorrelateRequest& request, const RunOptions& options) {
  const std::string target = link_target(options.output);
  if (is_present(progress_path(target)) && !is_present(partial_path(target))) {
    const OutputLock lock(folder_lock(request.legacy), request.legacy);
    LegacyFiles::finish_for_dead_run(request.legacy);
  }
  if (std::ranges::all_of(LegacyFiles::paths_in(request.legacy), is_present)) return;
  throw InputError(options.output + " is complete, but the files of --legacy are not in " +
                   request.legacy + ". To write them again, give --overwrite without --resume.");
}

void LegacyOutput::add(Index block, std::vector<double> entry, double time) {
  if (header_.clock_times) {
    // Not before the first block: a stream that never starts must not cost the earlier files.
    if (!files_) open_files();
    files_->add(entry, time);
    return;
  }
  entry.push_back(time);
  const ConstBytes bytes = std::as_bytes(std::span(entry));
  spool_->write_at(block * std::ssize(bytes), bytes);
}

void LegacyOutput::flush() {
  if (files_) {
    files_->flush();
  } else if (spool_) {
    spool_->sync();
  }
}

void LegacyOutput::stage() {
  if (!spool_) return;
  open_files();
  const File spool = File::open_to_read(spool_path_);
  std::vector<double> entry(header_.entry_values + 1);
  const Bytes bytes = std::as_writable_bytes(std::span(entry));
  for (Index block = 0; block < blocks_; ++block) {
    spool.read_at(block * std::ssize(bytes), bytes);
    files_->add(std::span(entry).first(header_.entry_values), entry.back());
  }
  files_->flush();
}

void LegacyOutput::open_files() {
  files_ = std::make_unique<LegacyFiles>(folder_, existing_, header_, header_.clock_times);
}

}  // namespace halocorr
