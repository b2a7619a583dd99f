#pragma once

#include <memory>

#include "io/files/output_file.hpp"
#include "runtime/communicator.hpp"

namespace halocorr {

/// Rows that one stage of a job writes, and later stages read on any rank. They are a file in the
/// folder of the job's checkpoints, so a resumed run finds them there.
class ScratchPlane {
 public:
  ScratchPlane(std::string name, Index rows, Index row_bytes)
      : name_(std::move(name)), rows_(rows), row_bytes_(row_bytes) {}

  /// Rows that are there already, in a file that is only read and stays as it is.
  ScratchPlane(std::shared_ptr<const File> file, Index offset, Index rows, Index row_bytes)
      : rows_(rows), row_bytes_(row_bytes), offset_(offset), reader_(std::move(file)) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index row_bytes() const { return row_bytes_; }

  /// Collective. If an earlier attempt `has_written` some of it, the file must be there.
  void open_to_write(Communicator& ranks, const std::string& folder, bool has_written);

  /// Once every rank has closed it after writing.
  void open_to_read(const std::string& folder);

  // Any thread may call these three.
  void write(Range rows, ConstBytes bytes) const;
  void read(Range rows, Bytes bytes) const;
  void sync() const { writer_->sync(); }

  void close();

  /// It need not exist.
  void remove(const std::string& folder) const;

 private:
  [[nodiscard]] std::string path_in(const std::string& folder) const {
    return folder + "/" + name_;
  }
  void check_whole(const std::string& path) const;

  std::string name_;  ///< Empty if the file is not its own.
  Index rows_;
  Index row_bytes_;
  Index offset_ = 0;
  std::unique_ptr<OutputFile> writer_;
  std::shared_ptr<const File> reader_;
};

}  // namespace halocorr
