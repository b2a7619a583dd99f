#include "tests/kernels/coherence_reference.hpp"

#include <cmath>

namespace halocorr::test {
namespace {

struct Cell {
  Number z;
  double p = 0;
  double q = 0;
  double count = 0;
};

bool is_void(const Grid<Number>& image, Index row, Index col) {
  const Number value = image(row, col);
  if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) return true;
  const bool left = col > 0 && image(row, col - 1) == 0.0;
  const bool right = col + 1 < image.shape.cols && image(row, col + 1) == 0.0;
  return value == 0.0 && (left || right);
}

Cell sum_cell(const Scene& scene, const CoherenceParameters& parameters, Index row, Index col) {
  const Shape looks = parameters.looks;
  Cell cell;
  for (Index r = row * looks.rows; r < (row + 1) * looks.rows; ++r) {
    for (Index c = col * looks.cols; c < (col + 1) * looks.cols; ++c) {
      const double mask = scene.mask.empty() ? 1 : scene.mask(r, c);
      const double phase = scene.phase.empty() ? 0 : scene.phase(r, c);
      if (is_void(scene.reference, r, c) || is_void(scene.secondary, r, c) || mask == 0 ||
          std::isnan(mask) || !std::isfinite(phase)) {
        continue;
      }
      cell.z += scene.reference(r, c) * std::conj(scene.secondary(r, c)) * std::polar(1.0, -phase);
      cell.p += std::norm(scene.reference(r, c));
      cell.q += std::norm(scene.secondary(r, c));
      cell.count += 1;
    }
  }
  return cell.count / static_cast<double>(looks.count()) < parameters.min_valid ? Cell{} : cell;
}

double window_coherence(const Grid<Cell>& cells, Shape window, Index row, Index col) {
  const Index last_row = std::min(row + window.rows / 2, cells.shape.rows - 1);
  const Index last_col = std::min(col + window.cols / 2, cells.shape.cols - 1);
  Cell sum;
  for (Index r = std::max<Index>(0, row - (window.rows - 1) / 2); r <= last_row; ++r) {
    for (Index c = std::max<Index>(0, col - (window.cols - 1) / 2); c <= last_col; ++c) {
      sum.z += cells(r, c).z;
      sum.p += cells(r, c).p;
      sum.q += cells(r, c).q;
    }
  }
  return sum.p == 0 || sum.q == 0 ? std::nan("") : std::abs(sum.z) / std::sqrt(sum.p * sum.q);
}

}  // namespace

Layers reference_coherence(const Scene& scene, const CoherenceParameters& parameters) {
  const Shape shape{scene.reference.shape.rows / parameters.looks.rows,
                    scene.reference.shape.cols / parameters.looks.cols};
  Grid<Cell> cells(shape);
  for (Index i = 0; i < shape.count(); ++i) {
    cells.values[i] = sum_cell(scene, parameters, i / shape.cols, i % shape.cols);
  }

  const Grid<double> blank(shape, std::nan(""));
  Layers layers{blank, Grid<Number>(shape, Number(std::nan(""), std::nan(""))), blank, blank};
  for (Index i = 0; i < shape.count(); ++i) {
    const Cell& cell = cells.values[i];
    if (cell.count == 0) continue;
    layers.coherence.values[i] =
        window_coherence(cells, parameters.window, i / shape.cols, i % shape.cols);
    layers.interferogram.values[i] = cell.z / cell.count;
    layers.amplitude_reference.values[i] = std::sqrt(cell.p / cell.count);
    layers.amplitude_secondary.values[i] = std::sqrt(cell.q / cell.count);
  }
  return layers;
}

}  // namespace halocorr::test
