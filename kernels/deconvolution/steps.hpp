#pragma once

#include <atomic>

#include "kernels/deconvolution/deconvolution.hpp"
#include "kernels/real_samples.hpp"

// The steps other than resampling. Each has a `grid()`, and a call does every `stride`th of some
// columns in one of its rows, on either device.

namespace halocorr::deconvolution {

/// The fits of a row of the grid are a row of each of these, and then one of each coefficient.
enum FitPart : std::uint8_t {
  is_fitted,  ///< 1 if there were enough valid planes.
  t_offset,   ///< t is (x - this) times the next.
  t_scale,
  least_x,  ///< Beyond these the model stays as it is there.
  most_x,
  coefficients
};

template <typename Float>
struct Fits {
  Float* data;
  Index cols;
  int terms;

  HALOCORR_SHARED Float& operator()(Index row, Index col, int part) const {
    return data[(row * (coefficients + terms) + part) * cols + col];
  }
};

/// For any number of threads at once.
HALOCORR_SHARED void raise_flag(int* flag) {
#ifdef __CUDA_ARCH__
  *flag = 1;
#else
  std::atomic_ref(*flag).store(1, std::memory_order_relaxed);
#endif
}

/// A band's input.
struct Cube {
  RasterView stored;
  const Patch* patches;
  Index planes;
  Index room_rows;

  /// NaN for all that is not a finite float.
  HALOCORR_SHARED double operator()(Index plane, Index row, Index col) const {
    const Index held = plane * room_rows + row - patches[plane].stored_rows.begin;
    const double value = load_real(stored, held * stored.shape.cols + col);
    return std::abs(value) <= largest_float ? value : double{not_a_number};
  }
};

/// Makes floats of the input, with a stand-in for each pixel that has no value.
struct Fill {
  Cube cube;
  Planes out;
  bool holds_model;  ///< Whether `out` already has the stand-ins.
  int* holes;

  [[nodiscard]] Shape grid() const { return {cube.planes * out.room.rows, out.room.cols}; }

  HALOCORR_SHARED void operator()(Index line, Range cols, Index stride) const {
    const Index plane = line / out.room.rows;
    const Index index = line % out.room.rows;
    const Range rows = cube.patches[plane].field_rows;
    if (index >= rows.size()) return;
    for (Index col = cols.begin; col < cols.end; col += stride) {
      const double value = cube(plane, rows.begin + index, col);
      float& filled = out.row(plane, index)[col];
      if (!std::isnan(value)) {
        filled = static_cast<float>(value);
        continue;
      }
      raise_flag(holes);
      if (!holds_model) filled = from_neighbours(plane, rows.begin + index, col);
    }
  }

  /// The nearest value each way along the row and the column, weighted by nearness.
  [[nodiscard]] HALOCORR_SHARED float from_neighbours(Index plane, Index row, Index col) const {
    double sum = 0;
    double weights = 0;
    for (int way = 0; way < 4; ++way) {
      for (Index far = 1; far <= fill_reach; ++far) {
        const Index step = way % 2 == 0 ? far : -far;
        const Index r = way < 2 ? row + step : row;
        const Index c = way < 2 ? col : col + step;
        if (!cube.patches[plane].stored_rows.contains(r) || c < 0 || c >= out.room.cols) break;
        const double value = cube(plane, r, c);
        if (std::isnan(value)) continue;
        sum += value / static_cast<double>(far);
        weights += 1 / static_cast<double>(far);
        break;
      }
    }
    return weights > 0 ? static_cast<float>(sum / weights) : 0;
  }
};

/// The model on the grid, with the field's flux.
struct Evaluate {
  Fits<const float> fits;
  const Patch* patches;
  Index planes;
  Planes out;

  [[nodiscard]] Shape grid() const { return {planes * out.room.rows, out.room.cols}; }

  HALOCORR_SHARED void operator()(Index line, Range cols, Index stride) const {
    const Index plane = line / out.room.rows;
    const Index index = line % out.room.rows;
    const Patch& patch = patches[plane];
    if (index >= patch.model_rows.size()) return;
    const Index row = patch.model_rows.begin + index;
    const auto gain = static_cast<float>(1 / patch.gain);
    const Range covered = patch.grid_cols;
    const float x = patch.x;
    for (Index i = cols.begin; i < std::min(cols.end, covered.size()); i += stride)
      out.row(plane, index)[i] = gain * at(row, covered.begin + i, x);
  }

  /// Clenshaw's recurrence.
  [[nodiscard]] HALOCORR_SHARED float at(Index row, Index col, float x) const {
    const float held = std::min(std::max(x, fits(row, col, least_x)), fits(row, col, most_x));
    const float t = (held - fits(row, col, t_offset)) * fits(row, col, t_scale);
    float later = 0;
    float current = 0;
    for (int term = fits.terms - 1; term > 0; --term) {
      const float next = fits(row, col, coefficients + term) + 2 * t * current - later;
      later = current;
      current = next;
    }
    return fits(row, col, coefficients) + t * current - later;
  }
};

struct Subtract {
  Cube cube;
  Planes model;
  Fits<const float> fits;
  DeconvolvedRows out;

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
    Mean before;
    Mean after;
    for (Index plane = 0; plane < cube.planes; ++plane) {
      const Patch& patch = cube.patches[plane];
      const double value = cube(plane, row, col);
      const float starlight = model.row(plane, line)[col];
      const bool fitted = fits(patch.row_in_grid.nearest(row, patch.model_rows),
                               patch.col_in_grid.nearest(col, patch.grid_cols), is_fitted) != 0;
      const bool known = fitted && !std::isnan(value);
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
