#include "decomposition/node.hpp"

#include <gtest/gtest.h>

namespace halocorr::test {
namespace {

TEST(Node, UnboundRanksDivideTheCores) {
  EXPECT_EQ(share_of_cores("111111", std::vector<CoreSet>(3, "111111")), 2);
  EXPECT_EQ(share_of_cores("11", std::vector<CoreSet>(7, "11")), 1);
}

TEST(Node, BoundRanksShareOnlyWithThoseOnTheirCores) {
  const std::vector<CoreSet> node{"1111", "1111", "00001111"};
  EXPECT_EQ(share_of_cores(node[0], node), 2);
  EXPECT_EQ(share_of_cores(node[2], node), 4);
  EXPECT_EQ(cores_in_use(node), 8);
  EXPECT_EQ(cores_in_use({"1", "001"}), 2);
}

}  // namespace
}  // namespace halocorr::test
