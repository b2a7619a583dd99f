#pragma once

#include <mutex>

#include "runtime/stopwatch.hpp"

namespace halocorr {

/// The seconds for which each stage was busy. Stages overlap, so together they can exceed the
/// run's time.
struct StageTimes {
  double read = 0;
  double upload = 0;
  double kernel = 0;
  double download = 0;
  double reduce = 0;
  double write = 0;
  double wait = 0;  ///< For other ranks, after this one had finished.

  void operator+=(const StageTimes& other) {
    using T = StageTimes;
    for (const auto stage :
         {&T::read, &T::upload, &T::kernel, &T::download, &T::reduce, &T::write, &T::wait})
      this->*stage += other.*stage;
  }
};

/// Counts the time during which at least one thread is inside a `Span`.
class BusyClock {
 public:
  class Span {
   public:
    explicit Span(BusyClock& clock) : clock_(clock) { clock_.count(1); }
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span() { clock_.count(-1); }

   private:
    BusyClock& clock_;
  };

  /// Valid while no span is open.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  void count(int change) {
    const std::lock_guard lock(mutex_);
    const double elapsed = since_change_.lap();
    if (open_ > 0) seconds_ += elapsed;
    open_ += change;
  }

  std::mutex mutex_;
  Stopwatch since_change_;
  int open_ = 0;
  double seconds_ = 0;
};

}  // namespace halocorr
