#pragma once

#include <span>
#include <vector>

#include "runtime/geometry.hpp"

// Statistics of a series that arrives one term at a time.

namespace halocorr {

/// The squared deviations of each entry of a series of arrays, by Welford's method.
class Scatter {
 public:
  explicit Scatter(Index size) : means_(size), squares_(size) {}

  void add(std::span<const double> entries);

  // Each of these is NaN with fewer than two terms.

  [[nodiscard]] std::vector<double> deviations() const;
  [[nodiscard]] std::vector<double> errors_of_mean() const;

  /// Where each term is an estimate from all of the data but one part.
  [[nodiscard]] std::vector<double> jackknife_errors() const;

 private:
  [[nodiscard]] std::vector<double> roots(double (*variance)(double squares, double count)) const;

  std::vector<double> means_;
  std::vector<double> squares_;
  double count_ = 0;
};

/// The overlapping Allan deviation over 1, 2, 4... terms. Level j is for 2^j.
class AllanDeviation {
 public:
  /// The levels at which so many terms give at least two differences, or else one level.
  static Index levels_of(Index terms);

  void add(double value);

  /// NaN with fewer than two differences.
  [[nodiscard]] double at(Index level) const;

 private:
  double first_ = 0;
  std::vector<double> sums_{0};  ///< Of the terms so far, each less the first.
  std::vector<double> squares_;  ///< For each level.
};

double trace_of(std::span<const double> matrix, Index side);

/// Of a symmetric matrix.
struct TopEigenvector {
  std::vector<double> vector;  ///< Of length 1, with its largest entry positive.
  double gap = 0;              ///< From its eigenvalue to the next.
};

TopEigenvector top_eigenvector(std::vector<double> matrix, Index side);

}  // namespace halocorr
