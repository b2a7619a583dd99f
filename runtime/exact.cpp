#include "runtime/exact.hpp"

#include <bit>
#include <cmath>

namespace halocorr {

double divide_exactly(Int128 dividend, Index divisor) {
  constexpr Index exact_in_double = Index{1} << 53;
  const Int128 magnitude = dividend < 0 ? -dividend : dividend;
  if (magnitude == 0 || (magnitude <= exact_in_double && divisor <= exact_in_double)) {
    return static_cast<double>(static_cast<Index>(dividend)) / static_cast<double>(divisor);
  }
  // Scaled up, the quotient has ten bits more than a double. The last says whether any was left.
  const auto high = static_cast<std::uint64_t>(magnitude >> 64);
  const int spare = high != 0 ? std::countl_zero(high)
                              : 64 + std::countl_zero(static_cast<std::uint64_t>(magnitude));
  const Int128 scaled = magnitude << (spare - 1);
  const Int128 quotient = scaled / divisor | (scaled % divisor != 0 ? 1 : 0);
  return std::ldexp(static_cast<double>(dividend < 0 ? -quotient : quotient), 1 - spare);
}

}  // namespace halocorr
