#pragma once

#include "kernels/match/match.hpp"
#include "kernels/match/maths.hpp"

// The steps of every search. A step either has a `grid` and is called for each of its cells, or
// has `teams` and is called by each.

namespace halocorr::match {

struct Decode {
  RasterView stored;
  double* values;

  [[nodiscard]] Shape grid() const { return stored.shape; }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index index = row * stored.shape.cols + col;
    values[index] = load_value(stored, index);
  }
};

struct Fill {
  View2D<float> estimates;
  float value;

  [[nodiscard]] Shape grid() const { return estimates.shape; }
  HALOCORR_SHARED void operator()(Index row, Index col) const { estimates(row, col) = value; }
};

/// Teams that look through positions, and score some of them in float64.
struct Scan {
  Comparison comparison;
  Range positions;

  /// Short where there are few positions, for each may be much work.
  Index span = std::clamp<Index>(positions.size() / 8192, 1, 256);

  [[nodiscard]] Index teams() const { return ceil_div(positions.size(), span); }

  /// Calls `visit(position, exists)` in all lanes together, with a position for each.
  template <typename Team, typename Visitor>
  HALOCORR_SHARED void for_each_position(Team team, Index index, const Visitor& visit) const {
    const Range own = positions.piece(index, span);
    for (Index first = own.begin; first < own.end; first += Team::lanes)
      visit(first + team.lane, first + team.lane < own.end);
  }

  /// The score of each lane's position where it is `needed`, and 0 elsewhere.
  template <typename Team>
  [[nodiscard]] HALOCORR_SHARED double settle(Team team, Index position, bool needed) const {
    if (Team::lanes == 1 || comparison.object.shape.count() <= 64)
      return needed ? comparison.score(Solo{}, position) : 0;
    double own = 0;
    unsigned waiting = team.vote(needed);
    for (int lane = 0; waiting != 0; ++lane, waiting >>= 1U) {
      if ((waiting & 1U) == 0) continue;
      const double score = comparison.score(team, position - team.lane + lane);
      if (lane == team.lane) own = score;
    }
    return own;
  }
};

/// Replaces the estimates that are `doubtful`.
struct Repair : Scan {
  template <typename Team>
  HALOCORR_SHARED void operator()(Team team, Index index) const {
    float* const estimates = comparison.estimates.data;
    for_each_position(team, index, [&](Index position, bool exists) {
      const bool needed = exists && estimates[position] == doubtful;
      const double score = settle(team, position, needed);
      if (needed) estimates[position] = static_cast<float>(score);
    });
  }
};

/// The least estimated cost in each run of `span` positions, or infinity.
struct FindLeast : Scan {
  float* least;

  template <typename Team>
  HALOCORR_SHARED void operator()(Team team, Index index) const {
    double own = infinity;
    for_each_position(team, index, [&](Index position, bool exists) {
      const double cost =
          exists ? cost_of(comparison.metric, comparison.estimates.data[position]) : infinity;
      own = cost < own ? cost : own;
    });
    own = team.least(own);
    if (team.lane == 0) least[index] = static_cast<float>(own);
  }
};

/// The most that an estimate can be if its cost is `cost`, and the other way round.
inline double with_margin(double cost) {
  return cost + 2 * tolerance * std::abs(cost) + std::numeric_limits<float>::min();
}

using Counter = unsigned long long;

/// Lists the hits in any order. If `count` ends above `room`, the list is incomplete.
struct Collect : Scan {
  double worst_cost;
  Index first_row;
  Hit* hits;
  Counter* count;
  Counter room;
  float worst_estimate = static_cast<float>(with_margin(worst_cost));

  template <typename Team>
  HALOCORR_SHARED void operator()(Team team, Index index) const {
    if (team.vote(counted() > room) != 0) return;
    const Metric metric = comparison.metric;
    const Index cols = comparison.estimates.shape.cols;
    for_each_position(team, index, [&](Index position, bool exists) {
      const float estimate = exists ? comparison.estimates.data[position] : not_a_number;
      const bool candidate = cost_of(metric, estimate) <= worst_estimate;
      // Flat areas can be large, and their 0 is exact.
      const bool known = metric == Metric::zncc && estimate == 0;
      const double score = settle(team, position, candidate && !known);
      if (!candidate || !(cost_of(metric, score) <= worst_cost)) return;
      const Counter place = count_one();
      if (place < room) hits[place] = {first_row + position / cols, position % cols, score};
    });
  }

 private:
#ifdef __CUDA_ARCH__
  __device__ Counter counted() const { return __ldcg(count); }
  __device__ Counter count_one() const { return atomicAdd(count, 1); }
#else
  [[nodiscard]] HALOCORR_SHARED Counter counted() const {
    return __atomic_load_n(count, __ATOMIC_RELAXED);
  }
  [[nodiscard]] HALOCORR_SHARED Counter count_one() const {
    return __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
  }
#endif
};

}  // namespace halocorr::match
