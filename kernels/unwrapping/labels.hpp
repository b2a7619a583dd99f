#pragma once

#include "kernels/unwrapping/regions.hpp"
#include "kernels/unwrapping/unwrapping.hpp"

// Which cells can be trusted, and the components that they form. docs/unwrap.md gives the rule.

namespace halocorr::unwrapping {

/// Of a link, in square radians, as a mean over 5x5 cells. Pure noise has 4.6.
inline constexpr float most_squared_misfit = 2.2F;

/// The radians by which a cell may differ from what its neighbours predict.
inline constexpr float most_deviation = 2;

/// Noise seldom leaves a larger misfit. A line of them is a rupture, or a cut that may be
/// misplaced.
inline constexpr float least_jump = 5.3F;
inline constexpr float most_jumps = 3;  ///< Among the links of the coherent ones of 15x15 cells.

/// In a component with more broken links for each cell, noise could hide a rupture.
inline constexpr float most_broken_links = 0.3F;

/// For a component of under 2.5 times the least size, which may have come together by chance.
inline constexpr float most_broken_links_if_small = 0.2F;

/// A cell's `joins` also count those of its two links that are valid and not joined.
inline constexpr std::int32_t one_broken_link = 8;

/// Above that, they count those of its four neighbours that lie along a line of jumps.
inline constexpr std::int32_t one_fence_link = 32;

/// Gives each cell's part in the three limits that are summed, and 1 where it passes the others.
struct MeasureMisfits : CellStep {
  const float* whole;
  const float* coherence;
  Links<Edge> edges;
  float noise_coherence;
  float* excess_misfit;
  float* excess_coherence;
  float* jumps;
  float* passes;

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index at = grid.at(row, col);
    const auto one_if = [](Edge edge) { return edge.bits != 0 ? 1.0F : 0.0F; };
    const float links = one_if(edges.across[at]) + one_if(edges.down[at]) +
                        one_if(edges.across[at - 1]) + one_if(edges.down[at - grid.width]);
    const Misfits above = misfits_around(at, grid, edges, whole);
    const float sum = above[0] + above[1] + above[2] + above[3];
    const float squares =
        above[0] * above[0] + above[1] * above[1] + above[2] * above[2] + above[3] * above[3];
    const float own = coherence[at];
    excess_misfit[at] = squares - most_squared_misfit * links;
    const float counts = own > noise_coherence ? 1 : 0;
    jumps[at] = (fabsf(above[0]) > least_jump ? counts : 0.0F) +
                (fabsf(above[1]) > least_jump ? counts : 0.0F);
    excess_coherence[at] = own > 0 ? own - noise_coherence : 0;
    passes[at] = smaller(own - 0.1F, most_deviation * links - fabsf(sum)) >= 0 ? 1 : 0;
  }
};

/// Sets the cells that exceed `limit` to `above`, which is 0 or 1, and the rest to the other.
struct Mark : CellStep {
  float* plane;
  float limit;
  float above;

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index at = grid.at(row, col);
    const float mark = plane[at] > limit ? above : 1 - above;
    plane[at] = col < grid.cols ? mark : 0;
  }
};

/// Joins the trusted cells whose link is not cut. The parts of the limits have been summed.
struct JoinTrusted : CellStep {
  const float* whole;
  Links<Edge> edges;
  const float* excess_misfit;
  const float* excess_coherence;
  const float* calm;  ///< 0 along a line of jumps.
  const float* passes;
  std::int32_t* joins;

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index at = grid.at(row, col);
    const auto trust = [&](Index cell) {
      return smaller(smaller(passes[cell], calm[cell]) - 1,
                     smaller(excess_coherence[cell], -excess_misfit[cell]));
    };
    const auto join = [&](Edge edge, Index from, std::int32_t bit) {
      const float cut = fabsf(whole[at] - whole[from] + edge.wraps());
      const std::int32_t otherwise = edge.bits != 0 ? one_broken_link : 0;
      return smaller(smaller(trust(at), trust(from)), -cut) >= 0 ? bit : otherwise;
    };
    const auto fence = [&](Edge edge, Index to) {
      return (edge.bits != 0 ? 1 : 0) * (calm[to] < 1 ? one_fence_link : 0);
    };
    const Index up = at - grid.width;
    joins[at] = (trust(at) >= 0 ? is_member : 0) + join(edges.across[at - 1], at - 1, joins_left) +
                join(edges.down[up], up, joins_above) + fence(edges.across[at - 1], at - 1) +
                fence(edges.across[at], at + 1) + fence(edges.down[up], up) +
                fence(edges.down[at], at + grid.width);
  }
};

struct Component {
  std::int32_t root;
  std::int32_t cells;
  std::int32_t fence_links;

  /// Whether lines of jumps border it for half the outline of a square of its size. Cuts part and
  /// meet again around a stretch where a rupture does not show, so the rupture may run through it.
  [[nodiscard]] bool is_fenced_in() const {
    return Index{fence_links} * fence_links >= 4 * Index{cells};
  }
};

/// A count for each region, at its root.
struct RegionCounts {
  std::int32_t* cells;
  std::int32_t* broken_links;
  std::int32_t* fence_links;
};

struct CountCells : RegionStep {
  const std::int32_t* joins;
  RegionCounts totals;

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    std::int32_t cells = 0;
    std::int32_t broken = 0;
    std::int32_t fence = 0;
    for_each_stretch(
        row, col,
        [&](Index at) {
          ++cells;
          broken += joins[at] % one_fence_link / one_broken_link;
          fence += joins[at] / one_fence_link;
        },
        [&](std::int32_t root) {
          add_atomically(totals.cells[root], cells);
          if (broken > 0) add_atomically(totals.broken_links[root], broken);
          if (fence > 0) add_atomically(totals.fence_links[root], fence);
          cells = broken = fence = 0;
        });
  }
};

/// Lists the components that are large and solid enough, in any order, and clears the counts of
/// cells.
struct ListComponents {
  Grid grid;
  RegionCounts totals;
  std::int32_t least_cells;
  Component* list;
  Counts* counts;

  [[nodiscard]] constexpr Shape shape() const { return grid.scene(); }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const auto at = static_cast<std::int32_t>(grid.at(row, col));
    const std::int32_t cells = totals.cells[at];
    const float most =
        2 * Index{cells} < 5 * least_cells ? most_broken_links_if_small : most_broken_links;
    if (cells >= least_cells &&
        static_cast<float>(totals.broken_links[at]) <= most * static_cast<float>(cells))
      list[add_atomically(counts->components, Index{1})] = {at, cells, totals.fence_links[at]};
    totals.cells[at] = 0;
  }
};

struct NumberComponents {
  const Component* list;
  Index count;
  std::int32_t* labels;  ///< At each root.

  [[nodiscard]] constexpr Shape shape() const { return {1, count}; }

  HALOCORR_SHARED void operator()(Index /*row*/, Index place) const {
    labels[list[place].root] = static_cast<std::int32_t>(place + 1);
  }
};

struct StoreLayers {
  Grid grid;
  const float* phase;
  const float* coherence;
  const float* whole;
  const std::int32_t* roots;
  const std::int32_t* labels;
  UnwrapLayers out;

  [[nodiscard]] constexpr Shape shape() const { return grid.scene(); }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index at = grid.at(row, col);
    const auto radians = static_cast<float>(phase[at] + 2 * std::numbers::pi * whole[at]);
    if (out.unwrapped) out.unwrapped(row, col) = coherence[at] > 0 ? radians : not_a_number;
    if (out.component)
      out.component(row, col) = std::uint16_t(roots[at] == no_region ? 0 : labels[roots[at]]);
  }
};

}  // namespace halocorr::unwrapping
