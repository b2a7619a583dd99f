#include "kernels/match/backends.hpp"
#include "kernels/simd.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr::match {
namespace {

/// Calls `body` with pieces of the range from 0 to `count`, on the stream's threads.
void share_out(const Stream& stream, Index count, const std::function<void(Range)>& body) {
  const Index length = ceil_div(count, 8 * stream.workers().size());
  stream.workers().for_each(ceil_div(count, length),
                            [&](Index job) { body(Range{0, count}.piece(job, length)); });
}

template <HasGrid T>
void run_on_cpu(const Stream& stream, const T& shared) {
  share_out(stream, shared.grid().rows, [&](Range rows) {
    vectorised([&] {
      // The compiler knows that nothing which the step writes can change a copy.
      const T step = shared;
      const Index cols = step.grid().cols;
      for (Index row = rows.begin; row < rows.end; ++row) {
        for (Index col = 0; col < cols; ++col) step(row, col);
      }
    });
  });
}

template <typename T>
void run_on_cpu(const Stream& stream, const T& shared) {
  share_out(stream, shared.teams(), [&](Range teams) {
    const T step = shared;
    for (Index team = teams.begin; team < teams.end; ++team) step(Solo{}, team);
  });
}

}  // namespace

void run_step(const Stream& stream, const Step& step) {
  if (stream.device() == Device::gpu) return run_step_on_gpu(stream, step);
  std::visit([&](const auto& each) { run_on_cpu(stream, each); }, step);
}

}  // namespace halocorr::match
