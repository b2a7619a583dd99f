// Takes the place of the CUDA runtime, so that the pipeline's path to a GPU is tested on machines
// without one. It copies but runs no kernels. As on a real GPU, a stream does its work later and in
// order, and the host cannot touch device memory.

#include <sys/mman.h>

#include <chrono>
#include <cstring>
#include <map>
#include <thread>

#include "runtime/error.hpp"
#include "runtime/gpu.hpp"
#include "runtime/thread_pool.hpp"

using Clock = std::chrono::steady_clock;

// NOLINTBEGIN(readability-identifier-naming): CUDA's names.
struct CUstream_st {
  halocorr::ThreadPool thread{1};
  int copies = 0;  ///< Counted by that thread.
};

struct CUevent_st {
  std::shared_future<Clock::time_point> reached;
};
// NOLINTEND(readability-identifier-naming)

namespace halocorr::gpu {
namespace {

/// Each allocation is a stretch of forbidden addresses, whose bytes are kept elsewhere.
class DeviceMemory {
 public:
  std::byte* allocate(Index bytes) {
    void* const pages = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw RunError("the stand-in cannot allocate GPU memory.");
    const std::lock_guard lock(mutex_);
    return contents_.emplace(static_cast<std::byte*>(pages), bytes).first->first;
  }

  void release(std::byte* memory) {
    const std::lock_guard lock(mutex_);
    munmap(memory, contents_.extract(memory).mapped().size());
  }

  /// Where the bytes at `address` really are. Host memory is where it seems to be.
  template <typename Byte>
  Byte* locate(Byte* address, Index bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = contents_.lower_bound(address);
    if (found == contents_.end()) return address;
    auto& [start, content] = *found;
    const Index offset = address - start;
    if (offset >= std::ssize(content)) return address;
    if (offset + bytes > std::ssize(content)) throw RunError("a copy passes its allocation's end.");
    return &content[offset];
  }

 private:
  std::mutex mutex_;
  std::map<std::byte*, std::vector<std::byte>, std::greater<>> contents_;
};

DeviceMemory& device_memory() {
  static DeviceMemory memory;
  return memory;
}

void drain(CUstream_st* stream) {
  stream->thread.submit([] {}).wait();
}

Clock::time_point time_of(CUevent_st* event) {
  if (event->reached.wait_for(Clock::duration()) != std::future_status::ready)
    throw RunError("an event was timed before its stream had reached it.");
  return event->reached.get();
}

}  // namespace

Census census() { return {1, ""}; }
std::string bus_id(int /*ordinal*/) { return "none"; }
Description open(int ordinal) { return {"stand-in", bus_id(ordinal), Index{1} << 30}; }
void select(int /*ordinal*/) {}

std::byte* allocate(Index bytes) { return device_memory().allocate(bytes); }
void release(std::byte* memory) noexcept { device_memory().release(memory); }
void pin(std::byte* /*memory*/, Index /*bytes*/) {}
void unpin(std::byte* /*memory*/) noexcept {}

CUstream_st* create_stream() { return new CUstream_st; }

void destroy_stream(CUstream_st* stream) noexcept {
  drain(stream);
  delete stream;
}

void copy(std::byte* to, const std::byte* from, Index bytes, CUstream_st* stream) {
  stream->thread.submit([stream, bytes, to = device_memory().locate(to, bytes),
                         from = device_memory().locate(from, bytes)] {
    // Falling behind exposes a buffer that is used again too soon.
    if (stream->copies++ % 16 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    std::memcpy(to, from, bytes);
  });
}

void clear(std::byte* memory, Index bytes, CUstream_st* stream) {
  stream->thread.submit(
      [bytes, to = device_memory().locate(memory, bytes)] { std::memset(to, 0, bytes); });
}

bool is_idle(CUstream_st* stream) {
  drain(stream);
  return true;
}

CUevent_st* create_event() { return new CUevent_st; }
void destroy_event(CUevent_st* event) noexcept { delete event; }

void record(CUevent_st* event, CUstream_st* stream) {
  const auto moment = std::make_shared<std::promise<Clock::time_point>>();
  event->reached = moment->get_future();
  stream->thread.submit([moment] { moment->set_value(Clock::now()); });
}

void wait_for(CUevent_st* event) { event->reached.wait(); }

double seconds_between(CUevent_st* start, CUevent_st* stop) {
  return std::chrono::duration<double>(time_of(stop) - time_of(start)).count();
}

}  // namespace halocorr::gpu
