#include "src/correlate/statistics.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "runtime/view.hpp"

namespace halocorr {
namespace {

/// One of Jacobi's rotations, which makes the entry p,q zero.
void rotate(View2D<double> matrix, View2D<double> vectors, Index p, Index q) {
  const double angle = std::atan(2 * matrix(p, q) / (matrix(q, q) - matrix(p, p))) / 2;
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  const auto turn = [&](double& x, double& y) {
    const double turned = cosine * x - sine * y;
    y = sine * x + cosine * y;
    x = turned;
  };
  for (Index k = 0; k < matrix.shape.rows; ++k) turn(matrix(k, p), matrix(k, q));
  for (Index k = 0; k < matrix.shape.rows; ++k) {
    turn(matrix(p, k), matrix(q, k));
    turn(vectors(p, k), vectors(q, k));
  }
  matrix(p, q) = matrix(q, p) = 0;
}

}  // namespace

void Scatter::add(std::span<const double> entries) {
  ++count_;
  for (std::size_t i = 0; i < means_.size(); ++i) {
    const double deviation = entries[i] - means_[i];
    means_[i] += deviation / count_;
    squares_[i] += deviation * (entries[i] - means_[i]);
  }
}

std::vector<double> Scatter::roots(double (*variance)(double, double)) const {
  std::vector<double> errors = squares_;
  for (double& value : errors)
    value = count_ < 2 ? std::nan("") : std::sqrt(variance(value, count_));
  return errors;
}

std::vector<double> Scatter::deviations() const {
  return roots([](double squares, double n) { return squares / (n - 1); });
}

std::vector<double> Scatter::errors_of_mean() const {
  return roots([](double squares, double n) { return squares / (n - 1) / n; });
}

std::vector<double> Scatter::jackknife_errors() const {
  return roots([](double squares, double n) { return squares * (n - 1) / n; });
}

Index AllanDeviation::levels_of(Index terms) {
  return static_cast<Index>(
      std::bit_width(static_cast<std::uint64_t>(std::max<Index>(1, (terms - 1) / 2))));
}

void AllanDeviation::add(double value) {
  if (sums_.size() == 1) first_ = value;
  sums_.push_back(sums_.back() + (value - first_));
  const std::size_t terms = sums_.size() - 1;
  for (std::size_t level = 0, span = 1; 2 * span <= terms; ++level, span *= 2) {
    if (level == squares_.size()) squares_.push_back(0);
    const double difference = sums_[terms] - 2 * sums_[terms - span] + sums_[terms - 2 * span];
    squares_[level] += difference * difference;
  }
}

double AllanDeviation::at(Index level) const {
  const Index span = Index{1} << level;
  const Index differences = std::ssize(sums_) - 2 * span;
  if (differences < 2) return std::nan("");
  return std::sqrt(squares_[level] / static_cast<double>(2 * differences)) /
         static_cast<double>(span);
}

double trace_of(std::span<const double> matrix, Index side) {
  double trace = 0;
  for (Index i = 0; i < side; ++i) trace += matrix[i * (side + 1)];
  return trace;
}

TopEigenvector top_eigenvector(std::vector<double> matrix, Index side) {
  std::vector<double> rows(side * side);
  const View2D<double> entries{matrix.data(), {side, side}};
  const View2D<double> vectors{rows.data(), {side, side}};
  for (Index i = 0; i < side; ++i) vectors(i, i) = 1;
  // The rotations converge quadratically, in ten sweeps or so.
  for (int sweep = 0; sweep < 30; ++sweep) {
    for (Index p = 0; p < side; ++p) {
      for (Index q = p + 1; q < side; ++q) {
        if (entries(p, q) != 0) rotate(entries, vectors, p, q);
      }
    }
  }
  std::vector<Index> order(side);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return entries(i, i); });
  TopEigenvector top{
      {vectors.row(order[0]), vectors.row(order[0]) + side},
      side > 1 ? entries(order[0], order[0]) - entries(order[1], order[1]) : HUGE_VAL};
  if (std::ranges::max(top.vector, {}, [](double entry) { return std::abs(entry); }) < 0) {
    for (double& entry : top.vector) entry = -entry;
  }
  return top;
}

}  // namespace halocorr
