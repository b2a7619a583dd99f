#pragma once

#include <array>

#include "runtime/portable.hpp"

// Least squares in Chebyshev polynomials of t, where t runs from -1 to 1 over a spaxel's own valid
// planes. That keeps the normal equations well conditioned, whichever planes those are.

namespace halocorr::deconvolution {

/// For up to `Most` terms. Loops run to constants, so that small arrays stay in registers.
template <int Most>
class LeastSquares {
 public:
  HALOCORR_SHARED explicit LeastSquares(int terms) : terms_(terms) {}

  HALOCORR_SHARED void add(double t, double value) {
    double earlier = t;
    double current = 1;
    for (int n = 0; n < 2 * Most - 1 && n < 2 * terms_ - 1; ++n) {
      moments_[n] += current;
      if (n < Most) products_[n] += current * value;
      const double next = 2 * t * current - earlier;
      earlier = current;
      current = next;
    }
  }

  /// The coefficients, by L D L'. Terms that the points cannot tell from lower ones are 0.
  [[nodiscard]] HALOCORR_SHARED std::array<double, Most> solve() const {
    std::array<std::array<double, Most>, Most> lower{};
    std::array<double, Most> pivots{};
    std::array<double, Most> solution{};
    for (int i = 0; i < Most && i < terms_; ++i) {
      double pivot = gram(i, i);
      double rest = products_[i];
      for (int j = 0; j < i; ++j) {
        double entry = gram(i, j);
        for (int k = 0; k < j; ++k) entry -= lower[i][k] * lower[j][k] * pivots[k];
        lower[i][j] = entry / pivots[j];
        pivot -= lower[i][j] * entry;
        rest -= entry * solution[j];
      }
      if (!(pivot > 1e-11 * moments_[0])) break;
      pivots[i] = pivot;
      solution[i] = rest / pivot;
    }
    for (int i = Most - 1; i > 0; --i) {
      for (int j = 0; j < i; ++j) solution[j] -= lower[i][j] * solution[i];
    }
    return solution;
  }

 private:
  [[nodiscard]] HALOCORR_SHARED double gram(int i, int j) const {
    return (moments_[i + j] + moments_[i - j]) / 2;
  }

  int terms_;
  std::array<double, 2 * Most - 1> moments_{};
  std::array<double, Most> products_{};
};

}  // namespace halocorr::deconvolution
