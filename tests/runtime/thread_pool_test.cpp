#include "runtime/thread_pool.hpp"

#include <atomic>
#include <latch>

#include "tests/support/errors.hpp"

namespace halocorr::test {
namespace {

TEST(ThreadPool, VisitsEveryIndexOnceEvenWithNoThreads) {
  for (const int threads : {4, 0}) {
    ThreadPool pool(threads);
    std::vector<int> visits(1000);
    pool.for_each(std::ssize(visits), [&](Index i) { ++visits[i]; });
    EXPECT_EQ(visits, std::vector<int>(1000, 1)) << threads;
  }
}

TEST(ThreadPool, FailureIsRethrownOnlyAfterTheOtherJobsHaveEnded) {
  ThreadPool pool(2);
  std::latch both_started(2);
  std::atomic<bool> ended = false;
  const auto body = [&](Index i) {
    both_started.arrive_and_wait();
    if (i == 0) throw RunError("job 0");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    ended = true;
  };
  EXPECT_TRUE(fails([&] { pool.for_each(2, body); }, ExitStatus::failure, "job 0"));
  EXPECT_TRUE(ended);
}

}  // namespace
}  // namespace halocorr::test
