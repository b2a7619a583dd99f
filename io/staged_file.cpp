#include "io/staged_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "io/output_paths.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

namespace fs = std::filesystem;

std::string folder_of(const std::string& path) { return fs::absolute(path).parent_path(); }

bool still_has_its_name(const File& file, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(file.descriptor(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

/// Returns 0 or an `errno` value.
int rename_unless_taken(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS) return errno;
  // Network file systems lack the flag.
  if (access(to.c_str(), F_OK) == 0) return EEXIST;
  return std::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

}  // namespace

StagedFile::Removal::~Removal() {
  if (!path.empty()) unlink(path.c_str());
}

StagedFile::StagedFile(Communicator& ranks, const std::string& path, bool overwrite, Index size)
    : ranks_(ranks),
      path_(ranks.broadcast(link_target(path))),
      partial_(partial_path(path_)),
      overwrite_(overwrite) {
  check_file_size_limit(path_, size);
  if (ranks.is_root()) {
    lock();
    // What a dead run left may be a link, so it is not written through.
    if (unlink(partial_.c_str()) != 0 && errno != ENOENT) {
      throw InputError(
          fmt::format("cannot replace {}: {}. Remove it.", partial_, system_message(errno)));
    }
    check_free_space(path_, size);
    file_ = std::make_unique<File>(partial_, O_WRONLY | O_CREAT | O_EXCL, path_);
    partial_removal_.path = partial_;
  }
  ranks.agree();
  if (ranks.is_root()) return;
  try {
    file_ = std::make_unique<File>(partial_, O_WRONLY, partial_);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} Every rank must see the output's folder.", error.what()));
  }
}

void StagedFile::lock() {
  // Not a lock on the partial file: over NFS that would block MPI-IO's own locks.
  const std::string path = lock_path(path_);
  do {
    lock_.emplace(path, O_WRONLY | O_CREAT, path_);
    // Any other failure is a file system without locks, where the run goes ahead unguarded.
    if (flock(lock_->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw InputError(fmt::format(
          "another run is writing {}. Wait for it to end, or choose another name.", path_));
    }
  } while (!still_has_its_name(*lock_, path));
  lock_removal_.path = path;
}

void StagedFile::publish() {
  file_->sync();
  file_->close();
  ranks_.agree();
  if (ranks_.is_root()) rename();
  ranks_.agree();
}

void StagedFile::rename() {
  partial_removal_.path.clear();
  int code = 0;
  if (!overwrite_) {
    code = rename_unless_taken(partial_, path_);
  } else if (std::rename(partial_.c_str(), path_.c_str()) != 0) {
    code = errno;
  }
  if (code != 0) {
    throw RunError(fmt::format("cannot give the result the name {}: {}. It is complete, in {}.",
                               path_, system_message(code), partial_));
  }
  // The new name is on the disk once its folder is. That needs leave to read the folder.
  const std::string folder = folder_of(path_);
  if (access(folder.c_str(), R_OK) == 0) File(folder, O_RDONLY | O_DIRECTORY, folder).sync();
}

}  // namespace halocorr
