#include "runtime/exact.hpp"

#include <gtest/gtest.h>

namespace halocorr::test {
namespace {

TEST(Exact, QuotientIsRoundedOnceAndNotAfterRoundingTheDividend) {
  // 2^53 + 1 lies halfway between two doubles, and a third more tips it upwards.
  const Int128 halfway = (Int128{1} << 53) + 1;
  EXPECT_EQ(divide_exactly(3 * halfway, 3), 0x1p53);
  EXPECT_EQ(divide_exactly(3 * halfway + 1, 3), 0x1p53 + 2);
  EXPECT_EQ(divide_exactly(-(halfway << 60) - 1, Index{1} << 40), -(0x1p73 + 0x1p21));
  EXPECT_EQ(divide_exactly(1, 3), 1.0 / 3);
  EXPECT_EQ(divide_exactly(0, Index{1} << 60), 0);
}

TEST(Exact, LimbsMayHaveAnySignAndOverflowTheirDigit) {
  const Limbs limbs{-1, Index{1} << 40, -3};
  EXPECT_TRUE(limbs.value() == (Int128{1} << 72) - (Int128{3} << 64) - 1);
}

}  // namespace
}  // namespace halocorr::test
