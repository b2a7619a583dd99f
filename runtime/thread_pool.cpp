#include "runtime/thread_pool.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <system_error>

#include "runtime/compose.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"

namespace halocorr {

ThreadPool::ThreadPool(int threads) {
  try {
    for (int i = 0; i < threads; ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
  } catch (const std::system_error& error) {
    throw RunError(compose("cannot start {} threads: {}. Lower `threads`.", threads, error.what()));
  }
}

std::future<void> ThreadPool::submit(Job job) {
  std::packaged_task<void()> task(std::move(job));
  std::future<void> done = task.get_future();
  if (threads_.empty()) {
    task();
    return done;
  }
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(task));
  }
  work_arrived_.notify_one();
  return done;
}

void ThreadPool::for_each(Index count, const std::function<void(Index)>& body) {
  std::atomic<Index> next = 0;
  const auto drain = [&] {
    try {
      for (Index i = next++; i < count; i = next++) body(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers(std::clamp<Index>(count, 0, size()));
  for (auto& helper : helpers) helper = submit(drain);
  // All must end before any failure unwinds the frame that they refer to.
  try {
    for (auto& helper : helpers) {
      do {
        Interruption::poll();
      } while (helper.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready);
    }
  } catch (...) {
    next = count;
    for (auto& helper : helpers) helper.wait();
    throw;
  }
  for (auto& helper : helpers) helper.get();
}

void ThreadPool::serve(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    work_arrived_.wait(lock, stop, [this] { return !queue_.empty(); });
    if (stop.stop_requested()) return;
    std::packaged_task<void()> task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace halocorr
