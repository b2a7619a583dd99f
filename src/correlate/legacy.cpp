#include "src/correlate/legacy.hpp"

#include <fcntl.h>

#include "io/files/paths.hpp"
#include "io/result/input_stamps.hpp"
#include "io/result/shared_file.hpp"
#include "runtime/compose.hpp"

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

std::string spool_in(const std::string& progress) { return progress + "/legacy"; }

double checksum_of(Index block, std::span<const double> values) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  return static_cast<double>((std::hash<std::string_view>()(bytes) >> 12U) + block);
}

}  // namespace

std::vector<SideFile> LegacyOutput::prepare(const CorrelateRequest& request,
                                            const RunOptions& options) {
  LegacyFiles::prepare(request.legacy, policy_of(request, options),
                       entry_values(request.parameters));
  std::vector<SideFile> files;
  for (const std::string& path : LegacyFiles::paths_in(request.legacy)) {
    files.insert(files.end(), {{"legacy", path}, {"legacy", partial_path(path)}});
  }
  return files;
}

void LegacyOutput::catch_up(Communicator& ranks, const CorrelateRequest& request,
                            const RunOptions& options, Index samples) {
  const std::string target = link_target(options.output);
  const bool unfinished = ranks.is_root() && is_present(spool_in(progress_path(target))) &&
                          !is_present(partial_path(target));
  if (ranks.broadcast_flag(unfinished)) {
    if (ranks.is_root()) make_folder(request.legacy);
    LegacyOutput output(ranks, request, options, samples, true);
    if (!ranks.is_root()) return;
    output.stage();
    output.finish();
  }
  if (!ranks.is_root() || std::ranges::all_of(LegacyFiles::paths_in(request.legacy), is_present))
    return;
  throw InputError(
      compose("{} is complete, but the files of `legacy` are not in {}. To write them again, give "
              "`overwrite` without `resume`.",
              options.output, request.legacy));
}

LegacyOutput::LegacyOutput(Communicator& ranks, const CorrelateRequest& request,
                           const RunOptions& options, std::optional<Index> samples, bool continued)
    : folder_(request.legacy),
      existing_(policy_of(request, options)),
      header_{4 * request.parameters.cuts.period * request.parameters.cuts.block_segments,
              request.parameters.rate(), entry_values(request.parameters), !samples},
      blocks_(request.parameters.blocks_in(samples.value_or(0))),
      progress_(progress_path(link_target(options.output))) {
  if (ranks.is_root()) lock_.emplace(lock_path(folder_ + "/.halocorr-spool"), folder_);
  if (!samples) return;
  const std::string path = spool_in(progress_);
  const Index size = blocks_ * entry_bytes();
  if (ranks.is_root() && !continued) {
    check_free_space(path, size);
    const File spool(path, O_WRONLY | O_CREAT, path);
    spool.write_at(size - 1, std::array{std::byte{}});
    spool.sync();
    sync_name(path);
  }
  if (ranks.is_root() && (!is_present(path) || File::open_to_read(path).size() < size))
    refuse_spool();
  spool_ = open_shared(ranks, path);
}

void LegacyOutput::add(Index block, std::vector<double> entry, double time) {
  if (header_.clock_times) {
    // Not before the first block: a stream that never starts must not cost the earlier files.
    if (!files_) open_files();
    files_->add(entry, time);
    return;
  }
  entry.push_back(time);
  entry.push_back(checksum_of(block, entry));
  spool_->write_at(block * entry_bytes(), std::as_bytes(std::span(entry)));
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
  const File spool = File::open_to_read(spool_in(progress_));
  spool.forget_cache();
  const Index values = header_.entry_values;
  std::vector<double> entry(values + 2);
  for (Index block = 0; block < blocks_; ++block) {
    spool.read_at(block * entry_bytes(), std::as_writable_bytes(std::span(entry)));
    if (entry.back() != checksum_of(block, std::span(entry).first(values + 1))) refuse_spool();
    files_->add(std::span(entry).first(values), entry[values]);
  }
  files_->flush();
  note_staged_files();
}

void LegacyOutput::finish() {
  for (std::size_t i = 0; i < finished_.size(); ++i) {
    if (!finished_.at(i)) files_->finish(i);
  }
}

Index LegacyOutput::entry_bytes() const {
  return (header_.entry_values + 2) * Index{sizeof(double)};
}

void LegacyOutput::refuse_spool() const {
  throw InputError("the progress record " + spool_in(progress_) +
                   " is damaged or missing. To start afresh, remove " + progress_ + ".");
}

void LegacyOutput::open_files() {
  files_ = std::make_unique<LegacyFiles>(folder_, existing_, header_, header_.clock_times);
}

void LegacyOutput::note_staged_files() {
  const std::vector<std::string> paths = LegacyFiles::paths_in(folder_);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string note = progress_ + "/staged-" + std::to_string(i);
    finished_.at(i) = is_present(note) && File::open_to_read(note).head(256) == stamp_of(paths[i]);
    if (finished_.at(i)) continue;
    const std::string stamp = stamp_of(partial_path(paths[i]));
    const File file(note, O_WRONLY | O_CREAT | O_TRUNC, note);
    file.write_at(0, std::as_bytes(std::span(stamp)));
    file.sync();
    sync_name(note);
  }
}

}  // namespace halocorr
