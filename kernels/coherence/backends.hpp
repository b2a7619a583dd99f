#pragma once

#include "kernels/coherence/coherence.hpp"
#include "kernels/coherence/maths.hpp"

// What `estimate_coherence` asks of each device.

namespace halocorr::coherence {

/// The checked arguments of `estimate_coherence`, and what follows from them.
struct Problem {
  SlcTile tile;
  CoherenceLayers out;
  Shape looks;
  Shape window;
  Box cells;              ///< The cells of the scene that the tile holds.
  Index min_samples = 1;  ///< A cell with fewer is void.

  /// Where a row of cells starts among the tile's rows of samples.
  [[nodiscard]] constexpr Index first_sample_row(Index cell_row) const {
    return (cell_row - cells.rows.begin) * looks.rows;
  }
  [[nodiscard]] constexpr Index sample_cols() const { return tile.reference.shape.cols; }
  [[nodiscard]] constexpr bool wants_cell_layers() const {
    return out.interferogram || out.amplitude_reference || out.amplitude_secondary;
  }
};

/// Stores those of a cell's own layers that are wanted. `row` counts from the first row of `out`.
HALOCORR_SHARED void store_means(const CoherenceLayers& out, Index row, Index col,
                                 CellMeans means) {
  if (out.interferogram) out.interferogram(row, col) = means.interferogram;
  if (out.amplitude_reference) out.amplitude_reference(row, col) = means.amplitude_reference;
  if (out.amplitude_secondary) out.amplitude_secondary(row, col) = means.amplitude_secondary;
}

Index cpu_thread_bytes(Shape window, Shape looks, Index sample_cols);
void estimate_on_cpu(ThreadPool& workers, const Problem& problem);

/// Stands for a void cell in the GPU's array of cells.
inline constexpr float void_cell_power = -1;

/// Sums the cells of `rows` and stores their own layers, coherence among them if the window is
/// 1x1. `cells`, unless null, has room for all of the tile's cells and receives the sums.
void sum_cells_on_gpu(const Stream& stream, const Problem& problem, Range rows, Sums* cells);

/// Stores the coherence: from `cells`, or if that is null, straight from the samples.
void slide_window_on_gpu(const Stream& stream, const Problem& problem, const Sums* cells);

}  // namespace halocorr::coherence
