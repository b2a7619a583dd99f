#pragma once

#include "kernels/image/maths.hpp"

// Sums of doubles without any rounding, which therefore do not depend on their order.

namespace halocorr::image::detail {

/// A fixed-point number that holds any sum of 2^48 doubles, as signed digits in base 2^32. Each has
/// room for 2^31 additions between carries.
struct ExactSum {
  static constexpr int digit_count = 68;
  static constexpr int lowest_exponent = -1074;
  static constexpr std::int64_t digit_mask = 0xFFFFFFFF;

  std::array<std::int64_t, digit_count> digits;

  /// Adds `value * 2^exponent`. On a GPU, many threads may do so at once.
  HALOCORR_SHARED void add(std::int64_t value, int exponent) {
    const int first = (exponent - lowest_exponent) / 32;
    const int shift = (exponent - lowest_exponent) % 32;
    add_to_digit(first, value << shift & digit_mask);
    add_to_digit(first + 1, value >> (32 - shift) & digit_mask);
    add_to_digit(first + 2, value >> (32 - shift) >> 32);
  }

  /// `value` is finite.
  HALOCORR_SHARED void add(double value) {
    const auto bits = from_bits<std::int64_t>(std::fabs(value));
    const int above_lowest = std::max(static_cast<int>(bits >> 52) - 1, 0);
    const std::int64_t mantissa = bits - (std::int64_t{above_lowest} << 52);
    add(value < 0 ? -mantissa : mantissa, lowest_exponent + above_lowest);
  }

  HALOCORR_SHARED void add_to_digit(int digit, std::int64_t value) {
#ifdef __CUDA_ARCH__
    if (value != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&digits[digit]), value);
#else
    digits[digit] += value;
#endif
  }

  void add(const ExactSum& other) {
    for (int i = 0; i < digit_count; ++i) digits[i] += other.digits[i];
    carry(*this, 1);
  }

  /// Becomes `from` times `sign`, with all digits but the last from 0 to 2^32.
  HALOCORR_SHARED void carry(const ExactSum& from, int sign) {
    std::int64_t carried = 0;
    HALOCORR_UNROLL(4)
    for (int i = 0; i < digit_count; ++i) {
      carried += sign * from.digits[i];
      digits[i] = i + 1 < digit_count ? carried & digit_mask : carried;
      carried >>= 32;
    }
  }
};

/// The sum over `divisor`, which is from 1 to 2^62, correctly rounded.
HALOCORR_CALLED double divide(const ExactSum& dividend, Index divisor) {
  ExactSum sum;
  sum.carry(dividend, 1);
  const int sign = sum.digits.back() < 0 ? -1 : 1;
  if (sign < 0) sum.carry(sum, sign);
  int used = ExactSum::digit_count;
  while (used > 0 && sum.digits[used - 1] == 0) --used;
  if (used == 0) return 0;

  // Long division, until the quotient has ten bits more than a double.
  std::int64_t quotient = 0;
  std::int64_t rest = 0;
  int bit = 32 * used;
  while (quotient >> 62 == 0) {
    --bit;
    rest = 2 * rest + (bit < 0 ? 0 : sum.digits[bit / 32] >> bit % 32 & 1);
    quotient = 2 * quotient + (rest >= divisor ? 1 : 0);
    if (rest >= divisor) rest -= divisor;
  }
  if (bit > 0) rest |= sum.digits[bit / 32] & ((std::int64_t{1} << bit % 32) - 1);
  for (int i = 0; i < bit / 32; ++i) rest |= sum.digits[i];
  return std::ldexp(static_cast<double>(sign * (quotient | (rest != 0 ? 1 : 0))),
                    bit + ExactSum::lowest_exponent);
}

/// The quick way into an `ExactSum`: the 88 bits below 2^exponent, as two integers.
///
/// A value that is added to a far larger bias is rounded to the bias's last bit, and what is lost
/// can be recovered exactly. The sum's bits, less the bias's, count units of that last bit.
struct Window {
  static constexpr int level_bits = 44;

  /// From here up, the bias would overflow.
  static constexpr double too_large = 0x1p1000;

  int exponent;

  /// For values up to `magnitude`, which is below `too_large`.
  HALOCORR_SHARED static Window around(double magnitude) {
    const int above = static_cast<int>(from_bits<std::uint64_t>(magnitude) >> 52U & 2047U) - 1022;
    return {std::max(above, ExactSum::lowest_exponent + 2 * level_bits)};
  }

  /// Of level 0, the upper, or 1. It has room for 64 values.
  [[nodiscard]] HALOCORR_SHARED double bias(int level) const {
    const int power = last_bit(level) + 52 + 1023;
    const auto biased = static_cast<std::uint64_t>(power);
    return from_bits<double>((2 * biased + 1) << 51U);
  }

  [[nodiscard]] HALOCORR_SHARED int last_bit(int level) const {
    return exponent - (level + 1) * level_bits;
  }

  /// Adds to `biased` what it can hold of `value`, and returns the rest.
  HALOCORR_SHARED static double absorb(double& biased, double value) {
    const double before = biased;
    biased += value;
    return value - (biased - before);
  }

  /// How many last bits `biased` has absorbed.
  [[nodiscard]] HALOCORR_SHARED std::int64_t units(double biased, int level) const {
    return from_bits<std::int64_t>(biased) - from_bits<std::int64_t>(bias(level));
  }

  /// Adds one value to the units of each level, which have room for 2^18, and returns the rest.
  double split(double value, std::int64_t& upper, std::int64_t& lower) const {
    double high = bias(0);
    double low = bias(1);
    const double rest = absorb(low, absorb(high, value));
    upper += units(high, 0);
    lower += units(low, 1);
    return rest;
  }

  HALOCORR_SHARED void add_to(ExactSum& sum, std::int64_t upper, std::int64_t lower) const {
    sum.add(upper, last_bit(0));
    sum.add(lower, last_bit(1));
  }
};

}  // namespace halocorr::image::detail
