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

/// A cell's `joins` also count those of its two links that are valid and not joined.
inline constexpr std::int32_t one_broken_link = 8;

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
    joins[at] = (trust(at) >= 0 ? is_member : 0) + join(edges.across[at - 1], at - 1, joins_left) +
                join(edges.down[at - grid.width], at - grid.width, joins_above);
  }
};

struct Component {
  std::int32_t root;
  std::int32_t cells;
};

struct CountCells : RegionStep {
  const std::int32_t* joins;
  std::int32_t* sizes;         ///< At each root.
  std::int32_t* broken_links;  ///< Likewise.

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    std::int32_t cells = 0;
    std::int32_t broken = 0;
    for_each_stretch(
        row, col,
        [&](Index at) {
          ++cells;
          broken += joins[at] / one_broken_link;
        },
        [&](std::int32_t root) {
          add_atomically(sizes[root], cells);
          if (broken > 0) add_atomically(broken_links[root], broken);
          cells = broken = 0;
        });
  }
};

/// Lists the components that are large and solid enough, in any order, and clears the sizes.
struct ListComponents {
  Grid grid;
  std::int32_t* sizes;
  const std::int32_t* broken_links;
  std::int32_t least_cells;
  Component* list;
  Counts* counts;

  [[nodiscard]] constexpr Shape shape() const { return grid.scene(); }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const auto at = static_cast<std::int32_t>(grid.at(row, col));
    if (sizes[at] >= least_cells &&
        static_cast<float>(broken_links[at]) <= most_broken_links * static_cast<float>(sizes[at]))
      list[add_atomically(counts->components, Index{1})] = {at, sizes[at]};
    sizes[at] = 0;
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
