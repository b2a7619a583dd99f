#pragma once

#include "kernels/deconvolution/steps.hpp"

namespace halocorr::deconvolution {

/// One spaxel's fit.
class Polynomial {
 public:
  HALOCORR_SHARED Polynomial(const Fits<const float>& fits, Index row, Index col)
      : higher_{&fits(row, col, 0), fits.cols, fits.terms} {
    for (int part = 0; part < coefficients + 3; ++part)
      parts_[part] = part < coefficients + fits.terms ? fits(row, col, part) : 0;
  }

  /// By Clenshaw's recurrence.
  HALOCORR_SHARED float operator()(float x) const {
    const float held = std::min(std::max(x, parts_[least_x]), parts_[most_x]);
    const float t = (held - parts_[t_offset]) * parts_[t_scale];
    float later = 0;
    float current = 0;
    const auto descend = [&](float coefficient) {
      const float next = coefficient + 2 * t * current - later;
      later = current;
      current = next;
    };
    HALOCORR_UNROLL(1)
    for (int term = higher_.terms - 1; term > 2; --term)
      descend(higher_(0, 0, coefficients + term));
    descend(parts_[coefficients + 2]);
    descend(parts_[coefficients + 1]);
    return parts_[coefficients] + t * current - later;
  }

 private:
  Fits<const float> higher_;
  std::array<float, coefficients + 3> parts_{};  ///< Up to the second order.
};

/// The model on the grid, with the field's flux.
struct Evaluate {
  Fits<const float> fits;
  const Patch* patches;
  Index planes;
  Range rows;  ///< Of the grid, that any patch needs.
  Planes out;

  [[nodiscard]] Shape grid() const { return {rows.size(), fits.cols}; }

  /// Through all planes, so that a fit is fetched once.
  HALOCORR_SHARED void operator()(Index line, Range cols, Index stride) const {
    const Index row = rows.begin + line;
    for (Index col = cols.begin; col < cols.end; col += stride) {
      const Polynomial model(fits, row, col);
      HALOCORR_UNROLL(4)
      for (Index plane = 0; plane < planes; ++plane) {
        const Patch& patch = patches[plane];
        if (!patch.model_rows.contains(row) || !patch.grid_cols.contains(col)) continue;
        out.row(plane, row - patch.model_rows.begin)[col - patch.grid_cols.begin] =
            patch.gain_back * model(patch.x);
      }
    }
  }
};

struct Subtract {
  Cube cube;
  Planes model;
  Fits<const float> fits;
  DeconvolvedRows out;
  Box inside_edge;

  [[nodiscard]] Shape grid() const { return {out.rows.size(), model.room.cols}; }

  HALOCORR_SHARED void operator()(Index line, Range cols, Index stride) const {
    for (Index col = cols.begin; col < cols.end; col += stride) through_planes(line, col);
  }

  struct Mean {
    double sum = 0;
    int count = 0;

    HALOCORR_SHARED void add(double value) {
      sum += std::isnan(value) ? 0 : value;
      count += std::isnan(value) ? 0 : 1;
    }

    [[nodiscard]] HALOCORR_SHARED float value() const {
      return count > 0 ? static_cast<float>(sum / count) : not_a_number;
    }
  };

  HALOCORR_SHARED void through_planes(Index line, Index col) const {
    const Index row = out.rows.begin + line;
    const Index pixel = line * model.room.cols + col;
    const bool rings = !inside_edge.rows.contains(row) || !inside_edge.cols.contains(col);
    Mean before;
    Mean after;
    for (Index plane = 0; plane < cube.planes; ++plane) {
      const Patch& patch = cube.patches[plane];
      const double value = cube(plane, row, col);
      const float starlight = model.row(plane, line)[col];
      const bool fitted = fits(patch.row_in_grid.nearest(row, patch.model_rows),
                               patch.col_in_grid.nearest(col, patch.grid_cols), is_fitted) != 0;
      const bool known = fitted && !rings && !std::isnan(value);
      const float residual = known ? static_cast<float>(value - starlight) : not_a_number;
      const Index place = plane * out.rows.size() * model.room.cols + pixel;
      out.residual[place] = residual;
      if (out.model != nullptr) out.model[place] = known ? starlight : not_a_number;
      before.add(value);
      after.add(residual);
    }
    if (out.collapsed != nullptr) out.collapsed[pixel] = after.value();
    if (out.original != nullptr) out.original[pixel] = before.value();
  }
};

}  // namespace halocorr::deconvolution
