#pragma once

#include <optional>
#include <string>

#include "io/file.hpp"
#include "runtime/communicator.hpp"

namespace halocorr {

/// A file that all ranks write as `PATH.partial`, and that takes its name only when all of it is
/// on the disk. Unless it is published, the destructor removes it.
class StagedFile {
 public:
  /// Collective. Creates the empty file, having checked that there is room for about `size` bytes.
  StagedFile(Communicator& ranks, const std::string& path, bool overwrite, Index size);

  [[nodiscard]] const std::string& partial() const { return partial_; }
  [[nodiscard]] const File& file() const { return *file_; }

  /// Leaves the partial file after a failure, for data that cannot be made again.
  void keep_after_failure() { partial_removal_.path.clear(); }

  /// Collective.
  void publish();

 private:
  /// Removes a file when it goes out of scope.
  class Removal {
   public:
    Removal() = default;
    Removal(const Removal&) = delete;
    Removal& operator=(const Removal&) = delete;
    ~Removal();

    std::string path;
  };

  void lock();
  void rename();

  Communicator& ranks_;
  std::string path_;
  std::string partial_;
  bool overwrite_;
  std::optional<File> lock_;
  Removal lock_removal_;  ///< After `lock_`: the file must go while the lock is still held.
  Removal partial_removal_;
  std::unique_ptr<File> file_;
};

}  // namespace halocorr
