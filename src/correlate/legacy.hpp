#pragma once

#include <memory>

#include "io/records/legacy_files.hpp"
#include "src/correlate/correlate.hpp"
#include "src/resumable_result.hpp"

namespace halocorr {

/// `--legacy`. A live stream's entries go straight to the two files. Otherwise ranks put theirs
/// into a spool among the progress records, from which the root writes the files in order.
class LegacyOutput {
 public:
  /// On the root, before any work. Returns the files that will be written.
  static std::vector<SideFile> prepare(const CorrelateRequest& request, const RunOptions& options);

  /// Collective. `samples` is absent for a live stream.
  LegacyOutput(Communicator& ranks, const CorrelateRequest& request, const RunOptions& options,
               std::optional<Index> samples, ResumableResult& result);

  /// On the root, when --resume has found the result complete.
  static void check_finished(const CorrelateRequest& request, const RunOptions& options);

  void add(Index block, std::vector<double> entry, double time);

  /// Puts this rank's entries on the disk.
  void flush();

  /// On the root, after all ranks have flushed: all that can fail for want of room.
  void stage();

  /// On the root, once the result has its name.
  void finish() { files_->finish(); }

 private:
  void open_files();

  std::string folder_;
  ExistingFiles existing_;
  LegacyHeader header_;
  Index blocks_;
  std::optional<OutputLock> lock_;
  std::string spool_path_;
  std::unique_ptr<File> spool_;  ///< Each entry, followed by its time.
  std::unique_ptr<LegacyFiles> files_;
};

}  // namespace halocorr
