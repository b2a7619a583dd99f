#include "runtime/thread_pool.hpp"

#include <atomic>
#include <latch>

#include "runtime/interruption.hpp"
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

TEST(ThreadPool, InterruptionStartsNoFurtherJobAndWaitsForThoseThatRun) {
  ThreadPool pool(2);
  std::atomic<int> started = 0;
  std::atomic<int> ended = 0;
  const auto body = [&](Index /*i*/) {
    ++started;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    ++ended;
  };
  {
    const Interruption interruption([&] {
      if (started > 0) throw RunError("enough");
    });
    EXPECT_TRUE(fails([&] { pool.for_each(1000, body); }, ExitStatus::failure, "enough"));
  }
  EXPECT_LT(started, 1000);
  EXPECT_EQ(started, ended);
  EXPECT_NO_THROW(pool.for_each(2, body));
}

}  // namespace
}  // namespace halocorr::test
