#pragma once

#include <functional>

namespace halocorr {

/// Lets a program end a long kernel early. While one of these exists, the thread that made it calls
/// `check` whenever it has waited for a stream, and many times a second while it waits for a thread
/// pool. If `check` throws, the pool starts no further job, and the kernel throws the same.
class Interruption {
 public:
  explicit Interruption(std::function<void()> check);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  /// Calls the `check` of the calling thread, if it has one.
  static void poll();

 private:
  std::function<void()> check_;
  const Interruption* outer_;
};

}  // namespace halocorr
