#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "io/file.hpp"

namespace halocorr {

/// Bytes that arrive on standard input or through a FIFO. One thread at a time may read.
class LiveStream {
 public:
  /// Whether `name` is `-`, a FIFO or a device.
  static bool is_live(const std::string& name);

  /// Passes over the first `skip` bytes, and ends after `limit` more.
  LiveStream(const std::string& name, Index skip, Index limit);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// The first bytes that came, skipped or not.
  [[nodiscard]] const std::string& head() const { return head_; }

  /// Fills `buffer` with the bytes that have not been consumed, until it is full, the stream has
  /// ended, or `seconds` have passed. Returns the part that was filled.
  ConstBytes peek(Bytes buffer, double seconds);

  /// Keeps the end of what `peek` gave, for its next call.
  void put_back(ConstBytes unused) { kept_.insert(kept_.begin(), unused.begin(), unused.end()); }

  /// Lets `peek` take what has already arrived, and then ends the stream.
  void stop();

  /// Whether `received` is final.
  [[nodiscard]] bool ended() const { return limit_ == received_; }

  /// Bytes after those that were skipped.
  [[nodiscard]] Index received() const { return received_; }

  /// When a byte arrived, in Unix time. Any thread may ask, for later and later bytes.
  double arrival_time(Index byte);

 private:
  /// Waits up to `seconds` for some bytes.
  Index read_some(Bytes buffer, double seconds);

  std::string name_;
  std::unique_ptr<File> file_;
  int descriptor_ = STDIN_FILENO;
  Index skip_;
  Index limit_;
  Index received_ = 0;
  std::string head_;
  std::vector<std::byte> cached_;  ///< What one read has brought.
  std::vector<std::byte> kept_;
  std::mutex arrivals_mutex_;
  std::deque<std::pair<Index, double>> arrivals_;  ///< How many bytes had come, and when.
};

}  // namespace halocorr
