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

using Counter = unsigned long long;

/// Teams that look through positions, and score some of them in float64.
struct Scan {
  Comparison comparison;
  Range positions;

  /// Short where there are few positions, for each may be much work.
  Index span = std::clamp<Index>(positions.size() / 8192, 1, 512);

  [[nodiscard]] Index teams() const { return ceil_div(positions.size(), span); }

  /// Calls `visit(position, exists)` in all lanes together, with a position for each.
  template <typename Team, typename Visitor>
  HALOCORR_SHARED void for_each_position(Team team, Index index, const Visitor& visit) const {
    const Range own = positions.piece(index, span);
    for (Index first = own.begin; first < own.end; first += Team::lanes)
      visit(first + team.lane, first + team.lane < own.end);
  }

  /// Whether any of the team's estimates `holds`. Most teams have none, and this finds that out
  /// with all their loads in flight at once.
  template <typename Team, typename Predicate>
  [[nodiscard]] HALOCORR_SHARED bool any(Team team, Index index, const Predicate& holds) const {
    const Range own = positions.piece(index, span);
    const float* const estimates = comparison.estimates.data + own.begin;
    const auto count = static_cast<int>(own.size());
    int found = 0;
    HALOCORR_UNROLL(16)
    for (int i = team.lane; i < count; i += Team::lanes) found |= holds(estimates[i]) ? 1 : 0;
    return team.vote(found != 0) != 0;
  }

  /// Whether the object is so small that each lane scores a position of its own.
  [[nodiscard]] HALOCORR_SHARED bool is_scored_alone() const {
    return comparison.object.shape.count() <= 64;
  }

  /// Flat areas and zeros can make a tie of most positions, at a score that is exact already.
  [[nodiscard]] HALOCORR_SHARED bool is_exact(float estimate, const Counter* overflows) const {
    if (comparison.metric == Metric::zncc) return estimate == 0;
    return comparison.metric != Metric::ssd && estimate > largest_float && *overflows == 0;
  }

  /// The score of each lane's position where it is `needed`, and 0 elsewhere.
  template <typename Team>
  [[nodiscard]] HALOCORR_SHARED double settle(Team team, Index position, bool needed) const {
    if constexpr (Team::lanes == 1) return needed ? team.score(comparison, position) : 0;
    if (is_scored_alone()) return needed ? comparison.score(Solo{}, position) : 0;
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

/// Returns the count before.
HALOCORR_SHARED Counter count_one(Counter* counter) {
#ifdef __CUDA_ARCH__
  return atomicAdd(counter, 1);
#else
  return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#endif
}

/// While other threads count.
HALOCORR_SHARED Counter count_so_far(const Counter* counter) {
#ifdef __CUDA_ARCH__
  return __ldcg(counter);
#else
  return __atomic_load_n(counter, __ATOMIC_RELAXED);
#endif
}

/// Replaces the estimates that are `doubtful`.
struct Repair : Scan {
  Counter* overflows;  ///< Finite scores that float32 takes for infinite.

  template <typename Team>
  HALOCORR_SHARED void operator()(Team team, Index index) const {
    if (!any(team, index, [](float estimate) { return estimate == doubtful; })) return;
    float* const estimates = comparison.estimates.data;
    for_each_position(team, index, [&](Index position, bool exists) {
      const bool needed = exists && estimates[position] == doubtful;
      const double score = settle(team, position, needed);
      if (needed) estimates[position] = static_cast<float>(score);
      if (score > largest_float && score < infinity) count_one(overflows);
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

/// The most that a position's cost can be if that of its estimate is `cost`, and the reverse.
HALOCORR_SHARED double with_margin(double cost) {
  return cost + 2 * tolerance * std::abs(cost) + std::numeric_limits<float>::min();
}

/// Lists the hits in any order. If `count` ends above `room`, the list is incomplete.
struct Collect : Scan {
  double worst_cost;
  Index first_row;
  Hit* hits;
  Counter* count;
  Counter room;
  const Counter* overflows;
  float worst_estimate = static_cast<float>(with_margin(worst_cost));

  template <typename Team>
  HALOCORR_SHARED void operator()(Team team, Index index) const {
    const Metric metric = comparison.metric;
    const auto is_candidate = [&](float estimate) {
      return (metric == Metric::zncc ? -estimate : estimate) <= worst_estimate;
    };
    if (!any(team, index, is_candidate) || team.vote(count_so_far(count) > room) != 0) return;
    const Index cols = comparison.estimates.shape.cols;
    for_each_position(team, index, [&](Index position, bool exists) {
      const float estimate = exists ? comparison.estimates.data[position] : not_a_number;
      const bool candidate = is_candidate(estimate);
      const bool known = is_exact(estimate, overflows);
      const double settled = settle(team, position, candidate && !known);
      const double score = known ? estimate : settled;
      if (!candidate || !(cost_of(metric, score) <= worst_cost)) return;
      const Counter place = count_one(count);
      if (place < room) hits[place] = {first_row + position / cols, position % cols, score};
    });
  }
};

}  // namespace halocorr::match
