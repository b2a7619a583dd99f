#pragma once

#include <algorithm>
#include <vector>

#include "runtime/stream.hpp"

namespace halocorr::perf {

/// The median time on the GPU of `launch`, after a run to warm up.
template <typename Launch>
double median_ms(const Stream& stream, int repeats, const Launch& launch) {
  launch();
  // Nothing waits in between, so the host's time to launch stays out of the figures.
  std::vector<Timestamp> marks(repeats + 1);
  marks[0].record(stream);
  for (int i = 1; i <= repeats; ++i) {
    launch();
    marks[i].record(stream);
  }
  stream.synchronize();
  std::vector<double> times;
  for (int i = 1; i <= repeats; ++i) times.push_back(1e3 * marks[i].seconds_since(marks[i - 1]));
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The bytes read plus the bytes written by a large device copy, per millisecond.
inline double copy_bytes_per_ms(const Stream& stream, ConstBytes random_data) {
  const Buffer target(Memory::gpu, std::ssize(random_data));
  const double ms = median_ms(stream, 21, [&] { stream.copy(target.bytes(), random_data); });
  return 2 * static_cast<double>(random_data.size()) / ms;
}

}  // namespace halocorr::perf
