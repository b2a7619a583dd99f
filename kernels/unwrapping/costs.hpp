#pragma once

#include "kernels/common/voids.hpp"
#include "kernels/unwrapping/planes.hpp"
#include "kernels/unwrapping/unwrapping.hpp"

// From the inputs to the cost of cutting each link.

namespace halocorr::unwrapping {

inline constexpr float least_coherence = 0.01F;

/// Of a link's true difference about the local slope, in square radians. With less, a rupture's cut
/// more often wanders off through patches of noise.
inline constexpr float signal_variance = 1.5F;

/// A squared misfit beyond so many variances of the noise hints at a break in the ground. The
/// excess adds to the link's variance with this weight, which draws the cuts onto a rupture.
inline constexpr float explained_variances = 4;
inline constexpr float weight_of_excess = 4;

/// Half the side of the square over which the local slope is averaged.
inline constexpr int slope_reach = 7;

/// Decodes the inputs. A void cell is left at zero in every plane.
struct Load {
  Grid grid;
  UnwrapInputs in;
  View2D<float> copy;  ///< Of the coherence, if it is wanted.
  float* re;           ///< Or the wrapped radians of a real input.
  float* im;
  float* coherence;
  Counts* counts;

  [[nodiscard]] constexpr Shape shape() const { return grid.scene(); }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const auto real = [&](const RasterView& raster) {
      return load_real(raster, row * raster.pitch() + col);
    };
    auto given = static_cast<float>(real(in.coherence));
    if (copy) copy(row, col) = given;
    if (!is_kept(in.mask, row, col)) return;
    Complex value{0, 0};
    if (is_complex(in.phase.encoding.type)) {
      value = load_complex(in.phase, row * in.phase.pitch() + col);
      if (is_void(value, in.phase, row, col)) return;
      // A lone zero is a measurement, but has no phase to trust.
      if (is_zero(value)) given = 0;
    } else {
      constexpr double turn = 2 * std::numbers::pi;
      const double radians = real(in.phase) - (in.subtracted ? real(in.subtracted) : 0);
      if (!is_finite(radians)) return;
      value.re = clamped(static_cast<float>(radians - turn * rint(radians * (1 / turn))),
                         -half_turn, half_turn);
    }
    if (given < -0.01F || given > 1.01F) add_atomically(counts->odd_coherences, Index{1});
    const Index at = grid.at(row, col);
    re[at] = value.re;
    im[at] = value.im;
    coherence[at] = clamped(given, least_coherence, 1 - least_coherence);
  }
};

/// Turns what `Load` has left into unit phasors, and gives their phase.
template <bool IsComplex>
struct Normalise : CellStep {
  float* re;
  float* im;
  const float* coherence;
  float* phase;

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index at = grid.at(row, col);
    const Complex unit =
        IsComplex ? direction_of_any({re[at], im[at]}) : phasor_of_half(re[at] / 2);
    phase[at] = IsComplex ? angle_of(unit) : re[at];
    const float valid = coherence[at] > 0 ? 1 : 0;
    re[at] = valid * unit.re;
    im[at] = valid * unit.im;
  }
};

/// The product of each phasor's conjugate with the next phasor, and 1 where both are valid.
struct NeighbourProducts : CellStep {
  const float* re;
  const float* im;
  Index next;
  float* product_re;
  float* product_im;
  float* valid;

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index at = grid.at(row, col);
    const Complex product = times_conjugate({re[at + next], im[at + next]}, {re[at], im[at]});
    product_re[at] = product.re;
    product_im[at] = product.im;
    valid[at] = squared_modulus(product);
  }
};

/// Prices the links of one direction, from the local sums of `NeighbourProducts`.
struct PriceEdges : CellStep {
  const float* phase;
  const float* coherence;
  const float* sum_re;
  const float* sum_im;
  const float* count;
  Index next;
  float looks;
  Edge* edges;

  /// Of a cell's phase, up to that of pure noise.
  [[nodiscard]] HALOCORR_SHARED float variance(float own) const {
    const float squared = larger(own, least_coherence) * larger(own, least_coherence);
    return smaller((1 - squared) / (2 * looks * squared), half_turn * half_turn / 3);
  }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index at = grid.at(row, col);
    const Complex sum{sum_re[at], sum_im[at]};
    // In noise the sum's squared modulus is about `count`, and the slope is taken to be 0.
    const float trust = clamped(squared_modulus(sum) / (3 * larger(count[at], 1)) - 1, 0, 1);
    const float turns = (phase[at + next] - phase[at] - trust * angle_of(sum)) / whole_turn;
    const float wraps = clamped(rintf(turns), -1, 1);
    const float lean = clamped(2 * (turns - wraps), -1, 1);
    const float noise = variance(coherence[at]) + variance(coherence[at + next]);
    const float misfit = half_turn * lean;
    const float excess = larger(0, misfit * misfit - explained_variances * noise);
    const float weight = 1 / (noise + signal_variance + weight_of_excess * excess);
    const Edge edge = Edge::of(wraps, weight * (1 + lean), weight * (1 - lean));
    edges[at].bits = smaller(coherence[at], coherence[at + next]) > 0 ? edge.bits : 0;
  }
};

struct CountEdges : SquareStep {
  const float* coherence;
  Links<Edge> edges;
  Counts* counts;

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    int cells = 0;
    int links = 0;
    int costs = 0;
    for_each_in(row, col, [&](Index at) {
      cells += coherence[at] > 0 ? 1 : 0;
      for (const Edge edge : {edges.across[at], edges.down[at]}) {
        links += edge.bits != 0 ? 1 : 0;
        costs += edge.cost_up() + edge.cost_down();
      }
    });
    add_atomically(counts->valid_cells, Index{cells});
    add_atomically(counts->edges, Index{links});
    add_atomically(counts->costs, Index{costs});
  }
};

}  // namespace halocorr::unwrapping
