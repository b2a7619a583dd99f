#include "io/result/scratch_plane.hpp"

#include <fcntl.h>

#include <filesystem>

#include "io/result/shared_file.hpp"
#include "runtime/compose.hpp"

namespace halocorr {

void ScratchPlane::open_to_write(Communicator& ranks, const std::string& folder, bool has_written) {
  const std::string path = path_in(folder);
  const Index size = rows_ * row_bytes_;
  check_file_size_limit(path, size);
  if (ranks.is_root() && has_written) {
    check_whole(path);
  } else if (ranks.is_root()) {
    remove(folder);
    check_free_space(path, size);
    writer_ = std::make_unique<OutputFile>(path, O_WRONLY | O_CREAT | O_EXCL, path);
    writer_->truncate(size);
    writer_->reserve(size);
    sync_name(path);
  }
  ranks.agree();
  writer_ = open_shared(ranks, path, std::move(writer_));
}

void ScratchPlane::open_to_read(const std::string& folder) {
  if (name_.empty()) return;
  check_whole(path_in(folder));
  reader_ = std::make_shared<const File>(File::open_to_read(path_in(folder)));
  // An NFS client keeps the pages that it had before the other nodes wrote theirs.
  if (reader_->is_on_nfs()) reader_->forget_cache();
}

void ScratchPlane::write(Range rows, ConstBytes bytes) const {
  writer_->write_through(rows.begin * row_bytes_, bytes.first(rows.size() * row_bytes_));
}

void ScratchPlane::read(Range rows, Bytes bytes) const {
  if (!reader_) throw std::logic_error("a scratch plane is read before it is opened");
  reader_->read_at(offset_ + rows.begin * row_bytes_, bytes.first(rows.size() * row_bytes_));
}

void ScratchPlane::close() {
  if (!name_.empty()) reader_.reset();
  if (!writer_) return;
  writer_->end_write_back();
  writer_->close();
  writer_.reset();
}

void ScratchPlane::remove(const std::string& folder) const {
  if (name_.empty()) return;
  const std::string path = path_in(folder);
  if (unlink(path.c_str()) != 0 && errno != ENOENT)
    throw RunError(compose("cannot remove {}: {}.", path, system_message(errno)));
}

void ScratchPlane::check_whole(const std::string& path) const {
  std::error_code absent;
  const auto size = static_cast<Index>(std::filesystem::file_size(path, absent));
  if (!absent && size >= rows_ * row_bytes_) return;
  throw InputError(compose(
      "{} holds part of this run's progress, and is missing or cut short. Start afresh, without "
      "`resume`.",
      path));
}

}  // namespace halocorr
