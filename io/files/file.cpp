#include "io/files/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

const char* mend_for(int code) {
  switch (code) {
    case ENOSPC:
    case EDQUOT:
      return " Make room, or write somewhere else.";
    case EFBIG:
      return " Raise the limit on file size (ulimit -f), or write somewhere else.";
    case EMFILE:
      return " Raise the limit on open files (ulimit -n).";
    case ENOENT:
    case ENOTDIR:
      return " Check the path.";
    case EACCES:
    case EPERM:
    case EROFS:
      return " Check the permissions of the file and its folder.";
    default:
      return "";
  }
}

std::string failure(const char* action, const std::string& name, int code) {
  return fmt::format("cannot {} {}: {}.{}", action, name, system_message(code), mend_for(code));
}

/// Repeats a system call that a signal interrupted.
template <typename Call>
auto persistently(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

bool is_unsupported(int code) {
  constexpr int kernels_own = 524;  // ENOTSUPP, which some Lustre clients let through.
  return code == EOPNOTSUPP || code == ENOSYS || code == EINVAL || code == kernels_own;
}

}  // namespace

File File::open_to_read(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw InputError(failure("open", path, errno));
  if (!S_ISREG(status.st_mode)) {
    throw InputError(fmt::format("{} is {}. Give a regular file.", path,
                                 S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device"));
  }
  return {path, O_RDONLY, path};
}

File::File(const std::string& path, int flags, std::string name)
    : descriptor_(persistently([&] { return open(path.c_str(), flags | O_CLOEXEC, 0666); })),
      name_(std::move(name)) {
  if (descriptor_) return;
  const int code = errno;
  const std::string message = failure((flags & O_CREAT) != 0 ? "create" : "open", name_, code);
  if (code == ENOSPC || code == EDQUOT || code == EMFILE) throw RunError(message);
  throw InputError(message);
}

struct stat File::status() const {
  struct stat found{};
  if (fstat(descriptor(), &found) != 0) fail("examine", errno);
  return found;
}

void File::read_at(Index offset, Bytes bytes) const {
  while (!bytes.empty()) {
    const Index count =
        persistently([&] { return pread(descriptor(), bytes.data(), bytes.size(), offset); });
    if (count < 0) fail("read", errno);
    if (count == 0) {
      throw RunError(
          fmt::format("{} ends before its data does. Was it changed during the run?", name_));
    }
    offset += count;
    bytes = bytes.subspan(count);
  }
}

std::string File::head(Index count) const {
  std::string text(std::min(count, size()), '\0');
  read_at(0, std::as_writable_bytes(std::span(text)));
  return text;
}

void File::write_at(Index offset, ConstBytes bytes) const {
  if (!edges_) return write_to(descriptor(), offset, bytes);
  constexpr Index largest_page = Index{64} << 10;
  const Index size = std::ssize(bytes);
  const Index head = std::min(round_up(offset, largest_page) - offset, size);
  const Index tail = head + round_down(size - head, largest_page);
  write_to(edges_.get(), offset, bytes.first(head));
  write_to(descriptor(), offset + head, bytes.subspan(head, tail - head));
  write_to(edges_.get(), offset + tail, bytes.subspan(tail));
}

void File::guard_page_edges(const std::string& path) {
  edges_ = std::move(File(path, O_WRONLY | O_DSYNC | O_NOFOLLOW, name_).descriptor_);
}

Index File::file_system() const {
  struct statfs system{};
  if (fstatfs(descriptor(), &system) != 0) fail("examine", errno);
  return static_cast<std::uint32_t>(system.f_type);
}

bool File::has_coherent_caches() const {
  constexpr Index lustre = 0x0BD00BD0;
  constexpr Index gpfs = 0x47504653;
  constexpr Index ceph = 0x00C36400;
  return std::ranges::count(std::array{lustre, gpfs, ceph}, file_system()) > 0;
}

bool File::is_on_nfs() const { return file_system() == NFS_SUPER_MAGIC; }

void File::forget_cache() const {
  const int code = posix_fadvise(descriptor(), 0, 0, POSIX_FADV_DONTNEED);
  if (code != 0 && !is_unsupported(code)) fail("read", code);
}

void File::truncate(Index size) const {
  if (persistently([&] { return ftruncate(descriptor(), size); }) != 0) fail("write", errno);
}

void File::write_to(int target, Index offset, ConstBytes bytes) const {
  while (!bytes.empty()) {
    const Index count =
        persistently([&] { return pwrite(target, bytes.data(), bytes.size(), offset); });
    if (count <= 0) fail("write", count < 0 ? errno : EIO);
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void File::reserve(Index size) const {
  // Not posix_fallocate, which falls back on writing to every block.
  const int status = persistently([&] { return fallocate(descriptor(), 0, 0, size); });
  if (status != 0 && !is_unsupported(errno)) fail("write", errno);
}

void File::start_sync(Index offset, Index count) const {
  // Whole pages only: one that is shared with a neighbouring tile would go to the disk twice.
  const Index page = getpagesize();
  const Range pages{round_up(offset, page), round_down(offset + count, page)};
  if (pages.empty()) return;
  const int status =
      sync_file_range(descriptor(), pages.begin, pages.size(), SYNC_FILE_RANGE_WRITE);
  if (status != 0 && !is_unsupported(errno)) fail("write", errno);
}

void File::sync() const {
  const int status = persistently([&] { return fsync(descriptor()); });
  if (status != 0 && !is_unsupported(errno)) fail("write", errno);
}

void File::close() {
  if (edges_ && ::close(edges_.release()) != 0 && errno != EINTR) fail("write", errno);
  if (::close(descriptor_.release()) != 0 && errno != EINTR) fail("write", errno);
}

void File::fail(const char* action, int code) const {
  throw RunError(failure(action, name_, code));
}

bool same_bytes(const File& a, Range in_a, const File& b, Range in_b) {
  if (in_a.size() != in_b.size()) return false;
  constexpr Index step = Index{1} << 20;
  const auto piece = [](const File& file, Range range) {
    std::string bytes(range.size(), '\0');
    file.read_at(range.begin, std::as_writable_bytes(std::span(bytes)));
    return bytes;
  };
  for (Index i = 0; i < ceil_div(in_a.size(), step); ++i) {
    if (piece(a, in_a.piece(i, step)) != piece(b, in_b.piece(i, step))) return false;
  }
  return true;
}

void write_whole_file(const std::string& path, ConstBytes contents) {
  File file(path, O_WRONLY | O_CREAT | O_TRUNC, path);
  while (!contents.empty()) {
    const Index count =
        persistently([&] { return write(file.descriptor(), contents.data(), contents.size()); });
    if (count <= 0) throw RunError(failure("write", path, count < 0 ? errno : EIO));
    contents = contents.subspan(count);
  }
  file.close();
}

void sync_name(const std::string& path) {
  // That is done by syncing the folder around it, which needs leave to read the folder.
  const std::string folder = std::filesystem::absolute(path).parent_path();
  if (access(folder.c_str(), R_OK) == 0) File(folder, O_RDONLY | O_DIRECTORY, folder).sync();
}

void check_free_space(const std::string& path, Index size) {
  std::error_code unknown;
  const auto space = std::filesystem::space(std::filesystem::absolute(path).parent_path(), unknown);
  if (unknown || space.capacity == 0 || space.free >= static_cast<std::uintmax_t>(size)) return;
  throw RunError(fmt::format(
      "cannot write {}: it needs {}, and its disk has {} free.{}", path, format_bytes(size),
      format_bytes_below(static_cast<Index>(space.free), size), mend_for(ENOSPC)));
}

Index allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) throw RunError(failure("count", "open files", errno));
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return static_cast<Index>(std::min<rlim_t>(limit.rlim_cur, INT_MAX));
}

bool supports_locks(const std::string& path) {
  const File file = File::open_to_read(path);
  return flock(file.descriptor(), LOCK_SH | LOCK_NB) == 0 || errno == EWOULDBLOCK;
}

void check_file_size_limit(const std::string& name, Index size) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0) throw RunError(failure("size up", name, errno));
  if (limit.rlim_cur >= static_cast<rlim_t>(size)) return;
  throw RunError(fmt::format(
      "cannot write {}: it needs {}, and files are limited to {}.{}", name, format_bytes(size),
      format_bytes_below(static_cast<Index>(limit.rlim_cur), size), mend_for(EFBIG)));
}

}  // namespace halocorr
