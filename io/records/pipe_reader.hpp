#pragma once

#include <optional>
#include <string>

#include "io/files/file.hpp"

namespace halocorr {

/// Reads from a pipe while its writer goes on writing.
///
/// Linux locks a pipe for the whole copy of a `read` or a `write`, so its two ends would take
/// turns. This lends the pipe's pages to a private pipe, and copies them out of that. They leave
/// the first pipe only afterwards, because a writer that uses `vmsplice` may then overwrite them.
class PipeReader {
 public:
  /// The most that Linux grants anyone by default. Its usual 64 KiB is too little for a digitizer.
  static constexpr int pipe_bytes = 1 << 20;
  /// Less than the pipe holds, so that its writer refills it during a read and neither side sleeps.
  static constexpr int most_read_bytes = pipe_bytes / 4;

  /// `source` may also be a file, a socket or a device. Messages call it `name`.
  PipeReader(int source, std::string name);

  /// Waits up to `seconds` for some bytes, and returns how many came, or nothing at the end.
  [[nodiscard]] std::optional<Index> read(Bytes buffer, double seconds) const;

  /// The bytes that have arrived and wait to be read, or 0 where the source cannot say.
  [[nodiscard]] Index waiting() const;

 private:
  using Descriptor = Handle<int, ::close, -1>;

  /// Returns what read(2) would.
  [[nodiscard]] Index read_waiting(Bytes buffer) const;

  int source_;
  std::string name_;
  File drain_;
  Descriptor private_out_;
  Descriptor private_in_;
};

}  // namespace halocorr
