#include "io/records/live_stream.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <cerrno>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "runtime/error.hpp"
#include "runtime/stopwatch.hpp"

namespace halocorr {
namespace {

/// The most that Linux grants anyone by default. Its usual 64 KiB cannot keep up with a digitizer.
constexpr int pipe_bytes = 1 << 20;
/// Less than the pipe holds, so that its writer refills it during a read and neither side sleeps.
constexpr Index most_read_bytes = pipe_bytes / 4;
constexpr std::size_t head_bytes = 16;

/// One core empties the pipe. It is quicker at reading into memory that stays in its cache, and
/// passing that on with stores that fetch nothing, than at reading straight into a tile.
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
    : name_(name == "-" ? "standard input" : name), skip_(skip), limit_(limit) {
  if (name != "-") {
    // Without waiting for the writer, so that a stop signal is heard meanwhile.
    file_ = std::make_unique<File>(name, O_RDONLY | O_NONBLOCK, name);
    descriptor_ = file_->descriptor();
  }
  // Refused for anything but a pipe, and then not needed.
  static_cast<void>(fcntl(descriptor_, F_SETPIPE_SZ, pipe_bytes));
}

ConstBytes LiveStream::peek(Bytes buffer, double seconds) {
  Index filled = std::min(std::ssize(kept_), std::ssize(buffer));
  std::copy_n(kept_.begin(), filled, buffer.begin());
  kept_.erase(kept_.begin(), kept_.begin() + filled);

  const Stopwatch waited;
  while (filled < std::ssize(buffer) && !ended() && waited.seconds() < seconds) {
    const Index wanted = std::min(
        {std::ssize(buffer) - filled, skip_ > 0 ? skip_ : limit_ - received_, most_read_bytes});
    cached_.resize(std::max<std::size_t>(cached_.size(), wanted));
    const Bytes cached = Bytes(cached_).first(wanted);
    const Index count = read_some(cached, seconds - waited.seconds());
    copy_past_caches(cached.first(count), &buffer[filled]);
    head_.append(reinterpret_cast<const char*>(&buffer[filled]),
                 std::min<std::size_t>(count, head_bytes - head_.size()));
    if (skip_ > 0) {
      skip_ -= count;
    } else if (count > 0) {
      filled += count;
      received_ += count;
      const std::lock_guard lock(arrivals_mutex_);
      arrivals_.emplace_back(received_, unix_time());
    }
  }
  return buffer.first(filled);
}

void LiveStream::stop() {
  int waiting = 0;
  // Where that cannot be asked, nothing more is taken.
  if (ioctl(descriptor_, FIONREAD, &waiting) != 0) waiting = 0;
  limit_ = std::min(limit_, received_ + std::clamp<Index>(waiting - skip_, 0, pipe_bytes));
}

double LiveStream::arrival_time(Index byte) {
  const std::lock_guard lock(arrivals_mutex_);
  while (arrivals_.size() > 1 && arrivals_.front().first <= byte) arrivals_.pop_front();
  return arrivals_.at(0).second;
}

Index LiveStream::read_some(Bytes buffer, double seconds) {
  pollfd source{descriptor_, POLLIN, 0};
  const int ready = poll(&source, 1, static_cast<int>(1000 * std::max(seconds, 0.0)) + 1);
  if (ready == 0) return 0;
  const Index count = ready < 0 ? -1 : read(descriptor_, buffer.data(), buffer.size());
  if (count < 0 && errno != EINTR && errno != EAGAIN) {
    throw RunError(fmt::format("cannot read {}: {}.", name_, system_message(errno)));
  }
  if (count == 0) limit_ = received_;
  return std::max<Index>(count, 0);
}

}  // namespace halocorr
