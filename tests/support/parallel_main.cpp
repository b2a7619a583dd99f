// Runs tests on every rank. Each rank prints its own failures; the first prints the rest.

#include <gtest/gtest.h>
#include <mpi.h>

#include <csignal>
#include <iostream>

#include "io/hdf5/start.hpp"
#include "runtime/mpi_check.hpp"
#include "runtime/mpi_session.hpp"

namespace {

class RankFailurePrinter : public testing::EmptyTestEventListener {
 public:
  explicit RankFailurePrinter(int rank) : rank_(rank) {}

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "[rank " << rank_ << "] " << result;
  }

 private:
  int rank_;
};

int run_tests() {
  if (std::signal(SIGXFSZ, SIG_IGN) == SIG_ERR) return 1;
  halocorr::start_hdf5();
  halocorr::start_mpi();
  int rank = 0;
  halocorr::check_mpi(MPI_Comm_rank(MPI_COMM_WORLD, &rank), "find this rank");
  if (rank != 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new RankFailurePrinter(rank));
  }
  const int status = RUN_ALL_TESTS();
  halocorr::finish_mpi();
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  try {
    return run_tests();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
