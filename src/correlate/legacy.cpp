#include "src/correlate/legacy.hpp"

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

/// Never published, so only its partial file and its lock ever exist.
std::string spool_path(const std::string& folder) { return folder + "/.halocorr-spool"; }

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
                           const RunOptions& options, std::optional<Index> samples)
    : folder_(request.legacy),
      existing_(policy_of(request, options)),
      header_{4 * request.parameters.cuts.period * request.parameters.cuts.block_segments,
              request.parameters.rate(), entry_values(request.parameters), !samples},
      blocks_(request.parameters.cuts.blocks_in(samples.value_or(0))),
      // A live stream has no use for the spool itself, but its lock keeps other runs out.
      spool_(std::make_unique<StagedFile>(
          ranks, spool_path(folder_), true,
          blocks_ * (header_.entry_values + 1) * Index{sizeof(double)})) {}

void LegacyOutput::add(Index block, std::vector<double> entry, double time) {
  if (header_.clock_times) {
    // Not before the first block: a stream that never starts must not cost the earlier files.
    if (!files_) open_files();
    files_->add(entry, time);
    return;
  }
  entry.push_back(time);
  const ConstBytes bytes = std::as_bytes(std::span(entry));
  spool_->file().write_at(block * std::ssize(bytes), bytes);
}

void LegacyOutput::flush() {
  if (files_) {
    files_->flush();
  } else {
    spool_->file().sync();
  }
}

void LegacyOutput::finish() {
  if (!files_) open_files();
  const File spool = File::open_to_read(spool_->partial());
  std::vector<double> entry(header_.entry_values + 1);
  const Bytes bytes = std::as_writable_bytes(std::span(entry));
  for (Index block = 0; block < blocks_; ++block) {
    spool.read_at(block * std::ssize(bytes), bytes);
    files_->add(std::span(entry).first(header_.entry_values), entry.back());
  }
  files_->finish();
}

void LegacyOutput::open_files() {
  files_ = std::make_unique<LegacyFiles>(folder_, existing_, header_, header_.clock_times);
}

}  // namespace halocorr
