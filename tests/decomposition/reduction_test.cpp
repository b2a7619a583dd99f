#include "decomposition/reduction.hpp"

#include "decomposition/nccl.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

namespace halocorr::test {
namespace {

class ReductionTest : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    // NCCL refuses ranks that share a GPU, unless each seems to be on a host of its own.
    ASSERT_EQ(setenv("NCCL_HOSTID", std::to_string(ranks.rank()).c_str(), 1), 0);
    ASSERT_EQ(setenv("NCCL_SOCKET_IFNAME", "lo", 1), 0);
  }

  void TearDown() override { EXPECT_EQ(unsetenv("NCCL_HOSTID"), 0); }

  void run(const std::function<void(Reduction&)>& body) {
    ranks.together([&] {
      Observer silent;
      Reduction reduction(ranks, place_ranks(ranks, {GetParam()}, silent), silent);
      body(reduction);
    });
  }

  Communicator ranks;
};

TEST_P(ReductionTest, TotalsFarPastTwoToThe63AreExact) {
  const Int128 size = ranks.size();
  // More than one message's worth, with both signs, and with carries through every digit.
  const auto value = [](Index i) { return ((Int128{1} << (i % 120)) - 1) * (i % 7 < 3 ? -1 : 1); };
  std::vector<Int128> values(70000);
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = value(i) + ranks.rank();
  run([&](Reduction& reduction) {
    const bool by_nccl = GetParam() == Device::gpu && why_no_nccl().empty();
    EXPECT_EQ(reduction.method(), size == 1 ? "none" : by_nccl ? "nccl" : "mpi");
    reduction.add_up(values);
  });
  for (Index i = 0; i < std::ssize(values); ++i) {
    ASSERT_TRUE(values[i] == size * value(i) + size * (size - 1) / 2) << i;
  }
}

TEST_P(ReductionTest, RankThatFailsDoesNotLeaveTheOthersWaiting) {
  std::vector<Int128> values(1);
  const auto body = [&](Reduction& reduction) {
    if (ranks.rank() == ranks.size() - 1) throw RunError("lost");
    reduction.add_up(values);
  };
  EXPECT_TRUE(fails([&] { run(body); }, ExitStatus::failure, "lost"));
}

INSTANTIATE_TEST_SUITE_P(On, ReductionTest, each_device(), device_name);

}  // namespace
}  // namespace halocorr::test
