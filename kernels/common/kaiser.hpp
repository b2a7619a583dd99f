#pragma once

#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace halocorr {

/// A sinc under a Kaiser taper that has a beta of 8 and spans `taps` samples.
inline double kaiser_sinc(double distance, int taps) {
  constexpr double beta = 8;
  if (distance == std::round(distance)) return distance == 0 ? 1 : 0;
  const double angle = std::numbers::pi * distance;
  const double across = 2 * distance / taps;
  // The power series of the Bessel function I0.
  double taper = 0;
  double term = 1;
  for (int k = 1; k <= 32; ++k) {
    taper += term;
    term *= beta * beta * (1 - across * across) / (4 * k * k);
  }
  return taper * std::sin(angle) / angle;
}

/// The weights of that filter for `phases` steps from one sample to the next, and both ends. The
/// weights of each phase sum to 1, and the first is for `taps / 2 - 1` samples earlier.
template <typename Weight>
std::vector<Weight> kaiser_sinc_table(int taps, int phases) {
  std::vector<Weight> table;
  std::vector<double> weights(taps);
  for (int phase = 0; phase <= phases; ++phase) {
    for (int tap = 0; tap < taps; ++tap)
      weights[tap] = kaiser_sinc(tap + 1 - 0.5 * taps - static_cast<double>(phase) / phases, taps);
    const double sum = std::reduce(weights.begin(), weights.end());
    for (const double weight : weights) table.push_back(static_cast<Weight>(weight / sum));
  }
  return table;
}

}  // namespace halocorr
