#pragma once

#include "kernels/deconvolution/steps.hpp"

namespace halocorr::deconvolution {

/// For one row of one plane, two weighted sums over the valid pixels of the annulus: of their
/// values, and of the model or else of 1.
struct Measure {
  Cube cube;
  Planes model;
  bool has_model;
  Range band;
  Disc star;
  Annulus annulus;
  std::span<const Disc> protect;
  float* sums;

  [[nodiscard]] Shape grid() const { return {cube.planes, band.size()}; }

  /// It falls smoothly to 0 at both rims. With sharp rims, the pixels that enter and leave from one
  /// plane to the next would be a jitter of their own.
  [[nodiscard]] HALOCORR_SHARED double weight(double radius) const {
    const double across = (radius - annulus.inner) / (annulus.outer - annulus.inner);
    const double arch = std::max(0.0, 4 * across * (1 - across));
    return arch * arch;
  }

  HALOCORR_SHARED void operator()(Index plane, Index line) const {
    const Index row = band.begin + line;
    const double ratio = cube.patches[plane].row_in_grid.step;
    const double down = static_cast<double>(row) - star.row;
    double light = 0;
    double expected = 0;
    for (Index col = 0; col < model.room.cols; ++col) {
      const double across = static_cast<double>(col) - star.col;
      const double share = weight(ratio * std::sqrt(down * down + across * across));
      if (share == 0 || is_protected(protect, row, col)) continue;
      const double value = cube(plane, row, col);
      if (std::isnan(value)) continue;
      light += share * value;
      expected += share * (has_model ? model.row(plane, line)[col] : 1);
    }
    // As means, so that they stay within the range of the values.
    float* const out = sums + 2 * (line * cube.planes + plane);
    out[0] = static_cast<float>(light / static_cast<double>(model.room.cols));
    out[1] = static_cast<float>(expected / static_cast<double>(model.room.cols));
  }
};

}  // namespace halocorr::deconvolution
