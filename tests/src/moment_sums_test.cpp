#include <gtest/gtest.h>

#include "src/correlate/sums.hpp"

namespace halocorr::test {
namespace {

TEST(MomentSums, HoursAtFullScaleStayExact) {
  // Each part is as large as a tile's can be. Together they are 2^42 segments, and 2^74.
  constexpr std::int64_t swing = 65535;
  constexpr Index segments = Index{1} << 30;
  const CorrelationParameters parameters{.cuts = {1}};
  MomentSums sums(parameters);
  const std::vector<std::int64_t> part{-swing * swing * segments, swing * swing * segments, 1, 0};
  for (int tile = 0; tile < 4096; ++tile) sums.add(part, {}, segments);

  EXPECT_TRUE(sums.values()[0] == -(Int128{swing * swing} << 42));
  const Arrays means = sums.means();
  EXPECT_EQ(means.at("cross")[0], -4294836225.0);
  EXPECT_EQ(means.at("auto_a")[0], 4294836225.0);
  EXPECT_EQ(means.at("auto_b")[0], 0x1p-30);
}

}  // namespace
}  // namespace halocorr::test
