#pragma once

#include <atomic>

#include "kernels/common/samples.hpp"
#include "kernels/deconvolution/deconvolution.hpp"

// What the steps other than resampling share, and the first of them. Each has a `grid()`, and a
// call does every `stride`th of some columns in one of its rows, on either device.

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

HALOCORR_SHARED bool is_protected(std::span<const Disc> protect, Index row, Index col) {
  for (const Disc& disc : protect) {
    const double down = static_cast<double>(row) - disc.row;
    const double across = static_cast<double>(col) - disc.col;
    if (down * down + across * across <= disc.radius * disc.radius) return true;
  }
  return false;
}

/// A band's input.
struct Cube {
  RasterView stored;
  const Patch* patches;
  Index planes;
  Index room_rows;
  const std::uint8_t* mask;  ///< Of the whole field, or null.

  /// NaN for all that is masked, or is not a finite float.
  HALOCORR_SHARED double operator()(Index plane, Index row, Index col) const {
    if (mask != nullptr && mask[row * stored.shape.cols + col] == 0) return not_a_number;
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

}  // namespace halocorr::deconvolution
