#include <algorithm>

#include "kernels/common/for_each_cell.hpp"
#include "kernels/match/backends.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr::match {
namespace {

/// Calls `body` with pieces of the range from 0 to `count`, on the stream's threads.
void share_out(const Stream& stream, Index count, const std::function<void(Range)>& body) {
  const Index length = ceil_div(count, 8 * stream.workers().size());
  stream.workers().for_each(ceil_div(count, length),
                            [&](Index job) { body(Range{0, count}.piece(job, length)); });
}

/// Four neighbouring cells of a grid slide their windows together, each as it would alone.
constexpr int lanes = 4;
using Lanes = double __attribute__((vector_size(lanes * sizeof(double))));

Run<Moments> lane_of(const Run<MomentsOf<Lanes>>& windows, int lane) {
  Run<Moments> own;
  for (int i = 0; i < longest_run; ++i) own[i] = {windows[i].mean[lane], windows[i].variance[lane]};
  return own;
}

void run_lanes(const SlideDown& step, Index run, Index col) {
  const Index top = run * step.slide.run;
  const int count = step.slide.count_of(step.rows - top);
  const auto windows = step.slide(count, [&](Index i) {
    const double* const at = &step.picture(top + i, col);
    return MomentsOf<Lanes>{{at[0], at[1], at[2], at[3]}, -Lanes{}};
  });
  for (int lane = 0; lane < lanes; ++lane)
    store_run(lane_of(windows, lane), count, &step.columns(col + lane, top));
}

void run_lanes(const Estimate& step, Index run, Index row) {
  const Index left = run * step.slide.run;
  const int count = step.slide.count_of(step.comparison.estimates.shape.cols - left);
  const auto windows = step.slide(count, [&](Index i) {
    const Moments* const at = &step.columns(left + i, row);
    return MomentsOf<Lanes>{{at[0].mean, at[1].mean, at[2].mean, at[3].mean},
                            {at[0].variance, at[1].variance, at[2].variance, at[3].variance}};
  });
  for (int lane = 0; lane < lanes; ++lane)
    step.finish(row + lane, left, count, lane_of(windows, lane));
}

/// These steps read down their grid's columns, so a strip of those stays in the cache.
template <HasGrid T>
  requires std::same_as<T, SlideDown> || std::same_as<T, Estimate>
void run_on_cpu(const Stream& stream, const T& shared) {
  constexpr Index strip = std::same_as<T, SlideDown> ? 8 * lanes : 2 * lanes;
  const Box all = whole(shared.grid());
  share_out(stream, ceil_div(all.cols.end, strip), [&](Range strips) {
    vectorised([&] {
      const T step = shared;
      for (Index index = strips.begin; index < strips.end; ++index) {
        const Range cols = all.cols.piece(index, strip);
        for (Index run = 0; run < all.rows.end; ++run) {
          Index col = cols.begin;
          for (; col + lanes <= cols.end; col += lanes) run_lanes(step, run, col);
          for (; col < cols.end; ++col) step(run, col);
        }
      }
    });
  });
}

template <HasGrid T>
void run_on_cpu(const Stream& stream, const T& shared) {
  for_each_cell_on_cpu(stream, shared.grid(), shared);
}

/// Scores positions, and reuses a score where a window equals that of its left neighbour. Flat
/// areas can make every position a candidate.
class Scorer {
 public:
  double score(const Comparison& comparison, Index position) {
    if (position == last_) return score_;
    repeats_ = position == last_ + 1 && repeats_last(comparison, position);
    if (!repeats_) score_ = comparison.score(Solo{}, position);
    last_ = position;
    return score_;
  }

 private:
  [[nodiscard]] bool repeats_last(const Comparison& comparison, Index position) const {
    const Index top = position / comparison.estimates.shape.cols;
    const Index left = position % comparison.estimates.shape.cols;
    if (left == 0) return false;
    const Shape window = comparison.object.shape;
    // If the last window was a repeat, only the new column is in question.
    const Index known = repeats_ ? window.cols - 1 : 0;
    for (Index row = top; row < top + window.rows; ++row) {
      const double* const from = &comparison.picture(row, left + known);
      if (!std::equal(from, from + window.cols - known, from - 1)) return false;
    }
    return true;
  }

  Index last_ = -1;
  double score_ = 0;
  bool repeats_ = false;
};

struct CpuTeam : Solo {
  Scorer* scorer;

  [[nodiscard]] double score(const Comparison& comparison, Index position) const {
    return scorer->score(comparison, position);
  }
};

template <typename T>
void run_on_cpu(const Stream& stream, const T& shared) {
  share_out(stream, shared.teams(), [&](Range teams) {
    const T step = shared;
    Scorer scorer;
    for (Index team = teams.begin; team < teams.end; ++team) step(CpuTeam{{}, &scorer}, team);
  });
}

}  // namespace

void run_step(const Stream& stream, const Step& step) {
  if (stream.device() == Device::gpu) return run_step_on_gpu(stream, step);
  std::visit([&](const auto& each) { run_on_cpu(stream, each); }, step);
}

}  // namespace halocorr::match
