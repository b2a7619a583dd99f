#include "io/result/input_stamps.hpp"

#include <fmt/chrono.h>
#include <libdeflate.h>
#include <sys/stat.h>

#include <vector>

namespace halocorr {
namespace {

bool is_regular(const std::string& path, struct stat& status) {
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

/// The file behind a name such as `/vsizip/a.zip/b.tiff`, or else the name.
std::string archive_of(const std::string& name, struct stat& status) {
  std::string path = name;
  while (path.starts_with("/vsi") && path.find('/', 1) != std::string::npos)
    path.erase(0, path.find('/', 1) + 1);
  if (path == name) return name;
  std::erase_if(path, [](char letter) { return letter == '{' || letter == '}'; });
  while (!is_regular(path, status) && path.find('/') != std::string::npos)
    path.erase(path.rfind('/'));
  return path;
}

}  // namespace

std::uint32_t crc_of(ConstBytes bytes, std::uint32_t earlier) {
  return bytes.empty() ? earlier : libdeflate_crc32(earlier, bytes.data(), bytes.size());
}

std::uint32_t sampled_crc(const File& file, Index size) {
  constexpr Index pieces = 16;
  std::vector<std::byte> piece(std::min<Index>(ceil_div(size, pieces), 16 << 10));
  std::uint32_t crc = 0;
  for (Index i = 0; i < pieces; ++i) {
    file.read_at((size - std::ssize(piece)) * i / (pieces - 1), piece);
    crc = crc_of(piece, crc);
  }
  return crc;
}

std::string FileState::stamp() const {
  return fmt::format("{} bytes, changed {:%FT%T}.{:09}Z, sampled CRC {:08x}", status.st_size,
                     fmt::gmtime(status.st_mtim.tv_sec), status.st_mtim.tv_nsec, sampled_crc);
}

std::optional<FileState> state_of(const std::string& path) {
  struct stat status{};
  const std::string name = archive_of(path, status);
  if (!is_regular(name, status)) return std::nullopt;
  const File file = File::open_to_read(name);
  status = file.status();
  return FileState{name, status, sampled_crc(file, status.st_size)};
}

std::string stamp_of(const std::string& path) {
  const std::optional<FileState> state = state_of(path);
  return state ? state->stamp() : path;
}

std::string stamp_without_time(std::string stamp) {
  const std::size_t time = stamp.find(", changed ");
  return time == std::string::npos ? stamp : stamp.erase(time, stamp.rfind(',') - time);
}

}  // namespace halocorr
