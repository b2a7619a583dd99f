#pragma once

#include <span>

#include "kernels/deconvolution/geometry.hpp"
#include "runtime/stream.hpp"

namespace halocorr::deconvolution {

/// The filter's weights are tabulated for so many steps from one pixel to the next, and both ends.
inline constexpr int phases = 1024;

/// A sinc under a Kaiser taper with a beta of 8. Without one it would ring from a plane's edges.
/// The weights of each phase sum to 1.
std::span<const float> filter_table();

/// Floats that must follow each input of `resample`. They are read, to no effect.
inline constexpr Index resampling_slack = 128;

enum class Turn : std::uint8_t { rows_to_grid, cols_to_grid, rows_to_field, cols_to_field };

/// Interpolates each plane between its rows, and transposes it: so two turns rescale it.
struct Resampling {
  Turn turn;
  const Patch* patches;
  Index planes;
  Index field_cols;
  const float* table;
  Planes in;
  Planes out;

  struct Job {
    Range in;   ///< The pixels that the input's rows are.
    Range out;  ///< The pixels that the output's columns are.
    Index lanes;
    Stretch stretch;
  };

  [[nodiscard]] HALOCORR_SHARED Job job(Index plane) const {
    const Patch& p = patches[plane];
    switch (turn) {
      case Turn::rows_to_grid:
        return {p.field_rows, p.grid_rows, field_cols, p.row_in_field};
      case Turn::cols_to_grid:
        return {{0, field_cols}, p.grid_cols, p.grid_rows.size(), p.col_in_field};
      case Turn::rows_to_field:
        return {p.model_rows, p.field_rows, p.grid_cols.size(), p.row_in_grid};
      default:
        return {p.grid_cols, {0, field_cols}, p.field_rows.size(), p.col_in_grid};
    }
  }

  [[nodiscard]] HALOCORR_SHARED float weight(double position, int tap) const {
    const double phase = (position - std::floor(position)) * phases;
    const int below = std::min(static_cast<int>(phase), phases - 1);
    const float low = table[below * taps + tap];
    return low + static_cast<float>(phase - below) * (table[(below + 1) * taps + tap] - low);
  }
};

void resample(const Stream& stream, const Resampling& resampling);
void resample_on_gpu(const Stream& stream, const Resampling& resampling);

}  // namespace halocorr::deconvolution
