#pragma once

#include "kernels/match/steps.hpp"

namespace halocorr::match {

/// Copies the estimates of the positions that no other within `distance` beats, and gives the rest
/// NaN. Estimates decide where they are far enough apart, and float64 scores elsewhere.
///
/// A position looks through squares of doubling size, and stops at the first rival that beats it.
/// Few positions lead a large square, so the work grows only as the logarithm of the distance.
struct Suppress : Scan {
  Index distance;
  double worst_cost;
  const Counter* overflows;
  float* kept;  ///< One for each of `positions`.

  template <typename Team>
  HALOCORR_SHARED void operator()(Team team, Index index) const {
    const double worst_estimate = with_margin(worst_cost);
    for_each_position(team, index, [&](Index position, bool exists) {
      bool leads =
          exists && estimated_cost(position) <= worst_estimate && !trails_neighbour(position);
      unsigned waiting = team.vote(leads);
      for (int lane = 0; waiting != 0; ++lane, waiting >>= 1U) {
        if ((waiting & 1U) == 0) continue;
        if (is_beaten(team, position - team.lane + lane) && lane == team.lane) leads = false;
      }
      if (exists)
        kept[position - positions.begin] =
            leads ? comparison.estimates.data[position] : not_a_number;
    });
  }

  [[nodiscard]] HALOCORR_SHARED double estimated_cost(Index position) const {
    return cost_of(comparison.metric, comparison.estimates.data[position]);
  }

  /// For two estimated costs.
  [[nodiscard]] HALOCORR_SHARED static bool is_surely_below(double one, double other) {
    return with_margin(with_margin(one)) < std::min(other, double{largest_float});
  }

  [[nodiscard]] HALOCORR_SHARED Box around(Index position, Halo rows, Halo cols) const {
    const Shape shape = comparison.estimates.shape;
    const Index row = position / shape.cols;
    const Index col = position % shape.cols;
    return {rows.around({row, row + 1}).within({0, shape.rows}),
            cols.around({col, col + 1}).within({0, shape.cols})};
  }

  /// Settles most positions, in one thread.
  [[nodiscard]] HALOCORR_SHARED bool trails_neighbour(Index position) const {
    const Box box = around(position, {1, 1}, {1, 1});
    const double own = estimated_cost(position);
    for (Index row = box.rows.begin; row < box.rows.end; ++row) {
      for (Index col = box.cols.begin; col < box.cols.end; ++col) {
        if (is_surely_below(estimated_cost(row * comparison.estimates.shape.cols + col), own))
          return true;
      }
    }
    return false;
  }

  template <typename Team>
  [[nodiscard]] HALOCORR_SHARED bool is_beaten(Team team, Index position) const {
    // In a flat area the left neighbour ties, and so wins.
    if (is_beaten_within(team, position, around(position, {}, {1, 0}))) return true;
    for (Index reach = 1;; reach = std::min(2 * reach, distance)) {
      if (is_beaten_within(team, position, around(position, {reach, reach}, {reach, reach})))
        return true;
      if (reach == distance) return false;
    }
  }

  template <typename Team>
  [[nodiscard]] HALOCORR_SHARED bool is_beaten_within(Team team, Index position, Box box) const {
    const double own = estimated_cost(position);
    for (Index row = box.rows.begin; row < box.rows.end; ++row) {
      const Range rivals = box.cols.shifted(row * comparison.estimates.shape.cols);
      for (Index first = rivals.begin; first < rivals.end; first += Team::lanes) {
        const Index rival = first + team.lane;
        const double cost =
            rival < rivals.end && rival != position ? estimated_cost(rival) : double{not_a_number};
        if (team.vote(is_surely_below(cost, own)) != 0) return true;
        unsigned close = team.vote(!std::isnan(cost) && !is_surely_below(own, cost));
        for (int lane = 0; close != 0; ++lane, close >>= 1U) {
          if ((close & 1U) != 0 && beats(team, first + lane, position)) return true;
        }
      }
    }
    return false;
  }

  template <typename Team>
  [[nodiscard]] HALOCORR_SHARED bool beats(Team team, Index rival, Index position) const {
    const double theirs = exact_cost(team, rival);
    const double own = exact_cost(team, position);
    return theirs < own || (theirs == own && rival < position);
  }

  /// With the bits that `settle` gives.
  template <typename Team>
  [[nodiscard]] HALOCORR_SHARED double exact_cost(Team team, Index position) const {
    if (is_exact(comparison.estimates.data[position], overflows)) return estimated_cost(position);
    if constexpr (Team::lanes == 1) {
      return cost_of(comparison.metric, team.score(comparison, position));
    } else {
      return cost_of(comparison.metric, is_scored_alone() ? comparison.score(Solo{}, position)
                                                          : comparison.score(team, position));
    }
  }
};

}  // namespace halocorr::match
