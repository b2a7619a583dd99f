#include "io/records/pipe_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "runtime/error.hpp"

namespace halocorr {
namespace {

[[noreturn]] void fail(const std::string& name, int code) {
  throw RunError(fmt::format("cannot read {}: {}.", name, system_message(code)));
}

/// Calls `move` with the count so far until it has moved `count` bytes, all of which are waiting.
template <typename Move>
void move_all(const std::string& name, Index count, const Move& move) {
  for (Index done = 0; done < count;) {
    const Index moved = move(done);
    if (moved == 0) fail(name, ENODATA);
    if (moved < 0 && errno != EINTR) fail(name, errno);
    done += std::max<Index>(moved, 0);
  }
}

}  // namespace

PipeReader::PipeReader(int source, std::string name)
    : source_(source), name_(std::move(name)), drain_("/dev/null", O_WRONLY, "/dev/null") {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(name_, errno);
  private_out_ = Descriptor(ends[0]);
  private_in_ = Descriptor(ends[1]);
  // A pipe that may not grow is only slower, and any other source has no need to.
  static_cast<void>(fcntl(source_, F_SETPIPE_SZ, pipe_bytes));
  static_cast<void>(fcntl(private_in_.get(), F_SETPIPE_SZ, most_read_bytes));
}

std::optional<Index> PipeReader::read(Bytes buffer, double seconds) const {
  pollfd source{source_, POLLIN, 0};
  const int ready = poll(&source, 1, static_cast<int>(1000 * seconds) + 1);
  if (ready == 0) return 0;
  const Index count = ready < 0 ? -1 : read_waiting(buffer);
  if (count == 0) return std::nullopt;
  if (count < 0 && errno != EINTR && errno != EAGAIN) fail(name_, errno);
  return std::max<Index>(count, 0);
}

Index PipeReader::waiting() const {
  int bytes = 0;
  return ioctl(source_, FIONREAD, &bytes) == 0 ? bytes : 0;
}

Index PipeReader::read_waiting(Bytes buffer) const {
  const Index count = tee(source_, private_in_.get(), buffer.size(), SPLICE_F_NONBLOCK);
  // Only a pipe lends its pages.
  if (count < 0) return ::read(source_, buffer.data(), buffer.size());
  move_all(name_, count,
           [&](Index done) { return ::read(private_out_.get(), &buffer[done], count - done); });
  move_all(name_, count, [&](Index done) {
    return splice(source_, nullptr, drain_.descriptor(), nullptr, count - done, SPLICE_F_NONBLOCK);
  });
  return count;
}

}  // namespace halocorr
