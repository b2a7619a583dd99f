#include "decomposition/partition.hpp"

#include <gtest/gtest.h>

#include <random>

namespace halocorr::test {
namespace {

TEST(Partition, SkippedRangesMayOverlapAndComeInAnyOrder) {
  EXPECT_EQ(without({0, 20}, {{15, 30}, {2, 5}, {4, 8}, {10, 10}}), (Ranges{{0, 2}, {8, 15}}));
  EXPECT_EQ(without({0, 5}, {{0, 5}}), Ranges{});
}

TEST(Partition, EveryUnitThatIsNotSkippedGoesToOneRankAndSharesAreEven) {
  std::mt19937 random(1);
  const auto below = [&](Index limit) { return static_cast<Index>(random() % limit); };
  for (int trial = 0; trial < 500; ++trial) {
    const Index units = 1 + below(60);
    std::vector<int> owed(units, 1);
    Ranges skipped(below(4));
    for (Range& gap : skipped) {
      gap = Range{0, below(10)}.shifted(below(units)).within({0, units});
      std::fill(owed.begin() + gap.begin, owed.begin() + gap.end, 0);
    }
    const Index total = std::ranges::count(owed, 1);
    const int ranks = 1 + static_cast<int>(below(12));
    for (int rank = 0; rank < ranks; ++rank) {
      const Ranges share = share_of(without({0, units}, skipped), rank, ranks);
      ASSERT_TRUE(total_size(share) == total / ranks || total_size(share) == total / ranks + 1);
      for (const Range range : share) {
        for (Index unit = range.begin; unit < range.end; ++unit) --owed.at(unit);
      }
    }
    ASSERT_EQ(owed, std::vector<int>(units, 0)) << "trial " << trial;
  }
}

}  // namespace
}  // namespace halocorr::test
