#include "io/records/live_stream.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace halocorr {
namespace {

constexpr std::size_t head_bytes = 16;

/// Does not sleep, since it would wake too late. Gives up where the other reader is waiting for
/// bytes: then one is enough, and this thread may have kernels to run.
bool get_promptly(std::unique_lock<std::mutex>& turn) {
  constexpr double longest_read_seconds = 1e-3;
  const Stopwatch waited;
  while (!turn.try_lock()) {
    if (waited.seconds() > longest_read_seconds) return false;
    std::this_thread::yield();
  }
  return true;
}

/// With stores that fetch nothing, and leave `from` in the cache.
void copy_past_caches(ConstBytes from, std::byte* to) {
  std::size_t done = 0;
#ifdef __SSE2__
  constexpr std::size_t width = sizeof(__m128i);
  done = std::min(from.size(), -reinterpret_cast<std::uintptr_t>(to) % width);
  std::ranges::copy(from.first(done), to);
  for (; done + width <= from.size(); done += width) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[done])));
  }
  _mm_sfence();
#endif
  std::ranges::copy(from.subspan(done), to + done);
}

double unix_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

bool LiveStream::is_live(const std::string& name) {
  struct stat status{};
  return name == "-" ||
         (stat(name.c_str(), &status) == 0 &&
          (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode)));
}

LiveStream::LiveStream(const std::string& name, Index skip, Index limit)
    : name_(name == "-" ? "standard input" : name),
      // Without waiting for the writer, so that a stop signal is heard meanwhile.
      file_(name == "-" ? nullptr : std::make_unique<File>(name, O_RDONLY | O_NONBLOCK, name)),
      reader_(file_ ? file_->descriptor() : STDIN_FILENO, name_),
      skip_(skip),
      limit_(limit) {}

// Only one core at a time can empty a pipe, and it is quickest at reading into memory that stays in
// its cache. So two take turns: one reads, while the other passes its last read on to the tile.
Jobs LiveStream::peek(Bytes buffer, double seconds) {
  peek_ = {buffer, seconds};
  return {[this] { take_turns(caches_[0]); }, [this] { take_turns(caches_[1]); }};
}

void LiveStream::take_turns(std::vector<std::byte>& cache) {
  std::unique_lock turn(turn_, std::defer_lock);
  if (!get_promptly(turn)) return;
  if (!peek_.running) {
    peek_.filled = std::min(std::ssize(kept_), std::ssize(peek_.buffer));
    std::copy_n(kept_.begin(), peek_.filled, peek_.buffer.begin());
    kept_.erase(kept_.begin(), kept_.begin() + peek_.filled);
    peek_.running.emplace();
  }
  const Stopwatch running = *peek_.running;
  while (turn || get_promptly(turn)) {
    const Index wanted =
        std::min({std::ssize(peek_.buffer) - peek_.filled, skip_ > 0 ? skip_ : limit_ - received_,
                  Index{PipeReader::most_read_bytes}});
    const double patience = peek_.seconds - running.seconds();
    if (wanted == 0 || ended() || patience <= 0) return;
    cache.resize(std::max<std::size_t>(cache.size(), wanted));
    const std::optional<Index> count = reader_.read(Bytes(cache).first(wanted), patience);
    if (!count) limit_ = received_;
    const ConstBytes bytes = Bytes(cache).first(count.value_or(0));
    const Bytes place = admit(bytes);
    // After a short read the pipe is empty, and there is nothing for the other to do.
    if (std::ssize(bytes) == wanted) turn.unlock();
    copy_past_caches(bytes.first(place.size()), place.data());
  }
}

Bytes LiveStream::admit(ConstBytes bytes) {
  head_.append(reinterpret_cast<const char*>(bytes.data()),
               std::min(bytes.size(), head_bytes - head_.size()));
  if (skip_ > 0 || bytes.empty()) {
    skip_ -= std::ssize(bytes);
    return {};
  }
  const Bytes place = peek_.buffer.subspan(peek_.filled, bytes.size());
  peek_.filled += std::ssize(bytes);
  received_ += std::ssize(bytes);
  const std::lock_guard lock(arrivals_mutex_);
  arrivals_.emplace_back(received_, unix_time());
  return place;
}

void LiveStream::stop() {
  const Index waiting = std::clamp<Index>(reader_.waiting() - skip_, 0, PipeReader::pipe_bytes);
  limit_ = std::min(limit_, received_ + waiting);
}

double LiveStream::arrival_time(Index byte) {
  const std::lock_guard lock(arrivals_mutex_);
  while (arrivals_.size() > 1 && arrivals_.front().first <= byte) arrivals_.pop_front();
  return arrivals_.at(0).second;
}

}  // namespace halocorr
