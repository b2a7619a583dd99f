#pragma once

#include <cstdint>

#include "runtime/geometry.hpp"

namespace halocorr {

/// Sums that must not depend on their order are kept as these integers.
__extension__ using Int128 = __int128;

/// The quotient, correctly rounded. `divisor` is positive.
double divide_exactly(Int128 dividend, Index divisor);

/// An integer as digits in base 2^32, lowest first. Each has a sign and room to spare, so many can
/// be added digit by digit, by atomic operations, without carries.
struct Limbs {
  std::int64_t low;
  std::int64_t middle;
  std::int64_t high;

  [[nodiscard]] constexpr Int128 value() const {
    constexpr Int128 base = Int128{1} << 32;
    return (high * base + middle) * base + low;
  }
};

}  // namespace halocorr
