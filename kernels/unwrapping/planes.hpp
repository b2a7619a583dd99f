#pragma once

#include <array>
#include <cstdint>

#include "kernels/common/atomics.hpp"
#include "kernels/common/complex.hpp"

// The planes on which the steps of unwrapping work, and what they count.

namespace halocorr::unwrapping {

/// Each plane has at least `margin` void columns at the right, and as many rows of zeros above and
/// below. A step can therefore reach that far from any cell without testing for an edge.
struct Grid {
  static constexpr int margin = 8;

  int rows;
  int cols;   ///< Of the scene.
  int width;  ///< Of a plane.

  [[nodiscard]] constexpr Index at(Index row, Index col) const { return row * width + col; }
  [[nodiscard]] constexpr Shape scene() const { return {rows, cols}; }
  [[nodiscard]] constexpr Shape padded() const { return {rows, width}; }
};

/// The base of a step that takes one cell of the padded plane at a time, without branches, so that
/// the CPU can run it in vectors.
struct CellStep {
  Grid grid;

  [[nodiscard]] constexpr Shape shape() const { return grid.padded(); }
};

/// The base of a step that takes a square of cells at a time, and so makes few atomic additions.
struct SquareStep {
  static constexpr int side = 8;

  Grid grid;

  [[nodiscard]] constexpr Shape shape() const {
    return {ceil_div(grid.rows, side), ceil_div(grid.cols, side)};
  }

  /// Gives `visit` the index of each cell. A square may reach into the margin.
  template <typename Visit>
  HALOCORR_SHARED void for_each_in(Index row, Index col, const Visit& visit) const {
    for (int down = 0; down < side; ++down) {
      HALOCORR_UNROLL(8)
      for (int across = 0; across < side; ++across)
        visit(grid.at(row * side + down, col * side + across));
    }
  }
};

/// The link from a cell to the next one across or down. With k the cycles that are added to each
/// cell, the link is cut if `r = k(next) - k(cell) + wraps()` is not 0. Each cycle of r costs
/// `cost_up()` above 0, and `cost_down()` below. A link with a void end is all zeros.
struct Edge {
  static constexpr float unit = 1.0F / 24000;  ///< Of a cost, which is at most 4/3.

  std::int32_t bits;

  HALOCORR_SHARED static Edge of(float wraps, float cost_up, float cost_down) {
    const auto steps = [](float cost) { return static_cast<std::int32_t>(rintf(cost / unit)); };
    return {static_cast<std::int32_t>(wraps) * (1 << 30) + (steps(cost_up) << 15) +
            steps(cost_down)};
  }

  [[nodiscard]] HALOCORR_SHARED float wraps() const { return static_cast<float>(bits >> 30); }

  /// These two count in `unit`s.
  [[nodiscard]] HALOCORR_SHARED std::int32_t cost_up() const { return (bits >> 15) & 0x7FFF; }
  [[nodiscard]] HALOCORR_SHARED std::int32_t cost_down() const { return bits & 0x7FFF; }

  /// The radians by which the unwrapped phase changes beyond the local slope; 0 for a void link.
  [[nodiscard]] HALOCORR_SHARED float misfit(float change_of_cycles) const {
    const float wrapped = half_turn * static_cast<float>(cost_up() - cost_down()) /
                          larger(1, static_cast<float>(cost_up() + cost_down()));
    return bits != 0 ? wrapped + whole_turn * (change_of_cycles + wraps()) : 0;
  }
};

/// Something for each of a cell's two links.
template <typename T>
struct Links {
  T* across;
  T* down;
};

using Misfits = std::array<float, 4>;

/// The radians by which a cell lies above what each neighbour predicts; 0 for a void neighbour.
HALOCORR_SHARED Misfits misfits_around(Index at, Grid grid, Links<Edge> edges, const float* whole) {
  const Index up = at - grid.width;
  return {-edges.across[at].misfit(whole[at + 1] - whole[at]),
          -edges.down[at].misfit(whole[at + grid.width] - whole[at]),
          edges.across[at - 1].misfit(whole[at] - whole[at - 1]),
          edges.down[up].misfit(whole[at] - whole[up])};
}

struct Counts {
  Index valid_cells;
  Index edges;
  Index costs;  ///< Of all edges, both ways, in `Edge::unit`s.
  Index odd_coherences;
  Index unsettled_squares;
  Index slack;  ///< In `Edge::unit`s.
  Index components;
};

/// The sum over `2 Reach + 1` cells that are `spacing` apart.
template <int Reach>
struct SumAlong : CellStep {
  const float* in;
  float* out;
  Index spacing;

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index at = grid.at(row, col);
    float sum = 0;
    HALOCORR_UNROLL(15)
    for (int i = -Reach; i <= Reach; ++i) sum += in[at + i * spacing];
    out[at] = col < grid.cols ? sum : 0;
  }
};

}  // namespace halocorr::unwrapping
