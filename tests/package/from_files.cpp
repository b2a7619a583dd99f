// from_files REF SEC OUT: the driver of `halocorr coherence`, on any number of ranks.

#include <iostream>

#include "io/hdf5/start.hpp"
#include "runtime/mpi_session.hpp"
#include "src/coherence.hpp"

int main(int argc, char** argv) {
  using namespace halocorr;
  if (argc != 4) {
    std::cerr << "usage: from_files REF SEC OUT\n";
    return 2;
  }
  try {
    start_hdf5();
    start_mpi();
    Communicator ranks;

    CoherenceRequest request{.reference = {argv[1]}, .secondary = {argv[2]}};
    request.options.parameters = {.looks = {3, 9}, .window = {1, 1}};
    request.options.layers.interferogram = true;
    const RunOptions options{.output = argv[3]};
    Observer silent;
    ranks.together([&] { run_coherence(ranks, request, options, silent); });

    ranks.close();
    finish_mpi();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    abort_mpi(ExitStatus::failure);
  }
}
