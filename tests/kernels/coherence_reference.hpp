#pragma once

#include <complex>
#include <vector>

#include "kernels/coherence/coherence.hpp"

namespace halocorr::test {

using Number = std::complex<double>;

template <typename T>
struct Grid {
  Grid() = default;
  explicit Grid(Shape size, T fill = {}) : shape(size), values(size.count(), fill) {}
  Grid(Shape size, std::vector<T> contents) : shape(size), values(std::move(contents)) {}

  T& operator()(Index row, Index col) { return values.at(row * shape.cols + col); }
  const T& operator()(Index row, Index col) const { return values.at(row * shape.cols + col); }
  [[nodiscard]] bool empty() const { return values.empty(); }

  Shape shape;
  std::vector<T> values;
};

struct Scene {
  Grid<Number> reference;
  Grid<Number> secondary;
  Grid<double> mask;   ///< May be empty.
  Grid<double> phase;  ///< May be empty.
};

struct Layers {
  Grid<double> coherence;
  Grid<Number> interferogram;
  Grid<double> amplitude_reference;
  Grid<double> amplitude_secondary;
};

/// The definition in docs/coherence.md, step by step in float64. It shares no code with the
/// kernels.
Layers reference_coherence(const Scene& scene, const CoherenceParameters& parameters);

}  // namespace halocorr::test
