#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>

namespace halocorr {

/// Random numbers addressed by position, so that any thread or rank can make any part of a
/// sequence. The numbers are those of SplitMix64.
class RandomSequence {
 public:
  /// `purpose` tells apart the independent sequences of one seed.
  RandomSequence(std::uint64_t seed, std::uint64_t purpose) : origin_(mix(mix(seed) + purpose)) {}

  [[nodiscard]] std::uint64_t bits(std::uint64_t position) const {
    return mix(origin_ + position * 0x9E3779B97F4A7C15U);
  }

  /// In [0, 1).
  [[nodiscard]] double uniform(std::uint64_t position) const {
    return static_cast<double>(bits(position) >> 11U) * 0x1p-53;
  }

  /// Circular Gaussian, of mean power 1.
  [[nodiscard]] std::complex<float> speckle(std::uint64_t position) const {
    const std::uint64_t both = bits(position);
    const float above_zero = (static_cast<float>(both >> 32U) + 0.5F) * 0x1p-32F;
    const float turns = static_cast<float>(both & 0xFFFFFFU) * 0x1p-24F;
    return std::polar(std::sqrt(-std::log(above_zero)), 2 * std::numbers::pi_v<float> * turns);
  }

 private:
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ x >> 30U) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27U) * 0x94D049BB133111EBU;
    return x ^ x >> 31U;
  }

  std::uint64_t origin_;
};

}  // namespace halocorr
