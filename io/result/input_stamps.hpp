#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/files/file.hpp"

namespace halocorr {

/// The CRC-32 of some bytes that follow those whose CRC is `earlier`.
std::uint32_t crc_of(ConstBytes bytes, std::uint32_t earlier = 0);

/// The CRC-32 of 16 pieces of 16 KiB that are spread evenly over the first `size` bytes.
std::uint32_t sampled_crc(const File& file, Index size);

/// Tells one state of a file from another without reading all of it.
struct FileState {
  std::string file;
  struct stat status;
  std::uint32_t sampled_crc;

  /// The size, the time of modification and the sampled CRC, in words.
  [[nodiscard]] std::string stamp() const;
};

/// A member of an archive has the archive's state. Absent for a name that is no file.
std::optional<FileState> state_of(const std::string& path);

/// The stamp of that state, or else the name.
std::string stamp_of(const std::string& path);

/// The part of a stamp that a copy of the file keeps.
std::string stamp_without_time(std::string stamp);

}  // namespace halocorr
