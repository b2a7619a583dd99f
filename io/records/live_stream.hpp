#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "io/records/pipe_reader.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {

/// Bytes that arrive on standard input or through a FIFO. While the jobs of `peek` run, only
/// `arrival_time` may be called.
class LiveStream {
 public:
  /// Whether `name` is `-`, a FIFO or a device.
  static bool is_live(const std::string& name);

  /// Passes over the first `skip` bytes, and ends after `limit` more.
  LiveStream(const std::string& name, Index skip, Index limit);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// The first bytes that came, skipped or not.
  [[nodiscard]] const std::string& head() const { return head_; }

  /// Jobs that fill `buffer` with the bytes that have not been consumed, until it is full, the
  /// stream has ended, or they have run for `seconds`.
  Jobs peek(Bytes buffer, double seconds);

  /// The part of the buffer that they filled.
  [[nodiscard]] ConstBytes peeked() const { return peek_.buffer.first(peek_.filled); }

  /// Keeps the end of that for the next `peek`.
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
  struct Peek {
    Bytes buffer;
    double seconds = 0;
    Index filled = 0;
    std::optional<Stopwatch> running;
  };

  void take_turns(std::vector<std::byte>& cache);

  /// Counts bytes that were read, and returns the place for them, which is empty if they are
  /// skipped.
  Bytes admit(ConstBytes bytes);

  std::string name_;
  std::unique_ptr<File> file_;
  PipeReader reader_;
  Index skip_;
  Index limit_;
  Index received_ = 0;
  std::string head_;
  std::vector<std::byte> kept_;
  Peek peek_;
  std::array<std::vector<std::byte>, 2> caches_;  ///< What each job's last read has brought.
  std::mutex turn_;                               ///< Held by the job that is reading.
  std::mutex arrivals_mutex_;
  std::deque<std::pair<Index, double>> arrivals_;  ///< How many bytes had come, and when.
};

}  // namespace halocorr
