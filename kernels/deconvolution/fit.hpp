#pragma once

#include "kernels/deconvolution/polynomial.hpp"
#include "kernels/deconvolution/steps.hpp"

namespace halocorr::deconvolution {

/// The planes in which a spaxel has some standing.
struct Span {
  int count = 0;
  float least = 1;
  float most = -1;

  HALOCORR_SHARED void add(float x) {
    ++count;
    least = std::min(least, x);
    most = std::max(most, x);
  }
};

/// Fits each spaxel. One with too few valid planes is fitted to its stand-ins, and marked: the
/// interpolation around it needs a smooth model.
template <int MostTerms>
struct Fit {
  enum Standing : std::uint8_t { hole, shielded, valid };

  Cube cube;
  Planes rescaled;
  Range band;
  std::span<const Disc> protect;
  Fits<float> fits;
  const int* holes;  ///< Whether the band has any.

  [[nodiscard]] Shape grid() const { return {band.size(), fits.cols}; }

  HALOCORR_SHARED void operator()(Index line, Range cols, Index stride) const {
    for (Index col = cols.begin; col < cols.end; col += stride) fit(band.begin + line, col);
  }

  [[nodiscard]] HALOCORR_SHARED static bool is_inside(const Patch& patch, Index row, Index col) {
    return patch.grid_rows.contains(row) && patch.grid_cols.contains(col);
  }

  /// Of a spaxel in a plane where it is inside the field.
  [[nodiscard]] HALOCORR_SHARED Standing standing(Index plane, Index row, Index col) const {
    const Patch& patch = cube.patches[plane];
    const Index r = patch.row_in_field.nearest(row, patch.field_rows);
    const Index c = patch.col_in_field.nearest(col, {0, cube.stored.shape.cols});
    if (std::isnan(cube(plane, r, c))) return hole;
    return is_protected(protect, r, c) ? shielded : valid;
  }

  /// Adds the planes where the spaxel is inside the field, or with `only_valid` those alone.
  HALOCORR_SHARED void add_planes(LeastSquares<MostTerms>& squares, Index row, Index col,
                                  float offset, float scale, bool only_valid) const {
    // Several are loaded before any is added, so that a GPU waits for them together.
    constexpr int at_once = 8;
    for (Index first = 0; first < cube.planes; first += at_once) {
      std::array<float, at_once> values{};
      unsigned present = 0;
      HALOCORR_UNROLL(8)
      for (int i = 0; i < at_once; ++i) {
        if (first + i >= cube.planes || !is_inside(cube.patches[first + i], row, col)) continue;
        const Patch& patch = cube.patches[first + i];
        values[i] =
            rescaled.row(first + i, row - patch.grid_rows.begin)[col - patch.grid_cols.begin];
        present |= 1U << i;
      }
      for (int i = 0; only_valid && i < at_once; ++i) {
        if ((present >> i & 1U) != 0 && standing(first + i, row, col) != valid) present ^= 1U << i;
      }
      HALOCORR_UNROLL(8)
      for (int i = 0; i < at_once; ++i) {
        if ((present >> i & 1U) == 0) continue;
        const Patch& patch = cube.patches[first + i];
        squares.add((patch.x - offset) * scale, patch.gain * values[i]);
      }
    }
  }

  HALOCORR_SHARED void fit(Index row, Index col) const {
    Span inside;
    HALOCORR_UNROLL(4)
    for (Index plane = 0; plane < cube.planes; ++plane) {
      if (is_inside(cube.patches[plane], row, col)) inside.add(cube.patches[plane].x);
    }
    const bool all_valid = *holes == 0 && protect.empty();
    Span measured = all_valid ? inside : Span{};
    Span usable = measured;
    for (Index plane = 0; !all_valid && plane < cube.planes; ++plane) {
      if (!is_inside(cube.patches[plane], row, col)) continue;
      const Standing found = standing(plane, row, col);
      if (found != hole) measured.add(cube.patches[plane].x);
      if (found == valid) usable.add(cube.patches[plane].x);
    }
    const bool fitted = usable.count >= fits.terms;
    const Span used = fitted ? usable : inside;
    const float width = std::max(used.most - used.least, 0.0F);
    const float offset = (used.least + used.most) / 2;
    const float scale = width > 0 ? 2 / width : 0;

    LeastSquares<MostTerms> squares(fits.terms);
    add_planes(squares, row, col, offset, scale, used.count != inside.count);
    const auto solution = squares.solve();

    const Index line = row - band.begin;
    fits(line, col, is_fitted) = fitted ? 1 : 0;
    fits(line, col, t_offset) = offset;
    fits(line, col, t_scale) = scale;
    // Carried far into a wide hole, a polynomial would be large enough to ring beyond it.
    fits(line, col, least_x) = std::min(measured.least, used.least - width);
    fits(line, col, most_x) = std::max(measured.most, used.most + width);
    for (int term = 0; term < MostTerms && term < fits.terms; ++term)
      fits(line, col, coefficients + term) = static_cast<float>(solution[term]);
  }
};

/// Orders up to 2 have a kernel of their own, whose sums stay in registers.
inline constexpr int few_terms = 3;
inline constexpr int most_terms = max_order + 1;

}  // namespace halocorr::deconvolution
