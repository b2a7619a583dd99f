#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/geometry.hpp"

namespace halocorr {

/// Work that any thread may run.
using Job = std::function<void()>;
using Jobs = std::vector<Job>;

/// Threads that run jobs in the order in which they were handed in. The destructor waits for the
/// jobs that have started and drops the others.
class ThreadPool {
 public:
  /// With no threads, a job runs on the one that hands it in.
  explicit ThreadPool(int threads);

  /// How many jobs can run at once.
  [[nodiscard]] int size() const { return std::max(1, static_cast<int>(threads_.size())); }

  std::future<void> submit(Job job);

  /// Runs `body(0)` to `body(count - 1)` on the pool, waits, and rethrows the first failure.
  /// The caller must not be one of this pool's threads.
  void for_each(Index count, const std::function<void(Index)>& body);

 private:
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any work_arrived_;
  std::deque<std::packaged_task<void()>> queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace halocorr
