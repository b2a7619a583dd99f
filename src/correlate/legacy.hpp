#pragma once

#include <memory>

#include "io/records/legacy_files.hpp"
#include "io/staged_file.hpp"
#include "src/correlate/correlate.hpp"

namespace halocorr {

/// `--legacy`. A live stream's entries go straight to the two files. Otherwise ranks put theirs
/// into a spool beside them, from which the root writes the files in order once the result is
/// complete.
class LegacyOutput {
 public:
  /// On the root, before any work. Returns the files that will be written.
  static std::vector<SideFile> prepare(const CorrelateRequest& request, const RunOptions& options);

  /// Collective. `samples` is absent for a live stream.
  LegacyOutput(Communicator& ranks, const CorrelateRequest& request, const RunOptions& options,
               std::optional<Index> samples);

  void add(Index block, std::vector<double> entry, double time);

  /// Puts this rank's entries on the disk.
  void flush();

  /// On the root, after all ranks have flushed.
  void finish();

 private:
  void open_files();

  std::string folder_;
  ExistingFiles existing_;
  LegacyHeader header_;
  Index blocks_;
  std::unique_ptr<StagedFile> spool_;  ///< Each entry, followed by its time.
  std::unique_ptr<LegacyFiles> files_;
};

}  // namespace halocorr
