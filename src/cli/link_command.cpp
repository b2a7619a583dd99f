#include "src/cli/chain_options.hpp"
#include "src/cli/stack_options.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* link_examples =
    R"(Estimates one phase for each date and cell, from the coherence of all pairs of dates over the
cell's similar neighbours. The images and their dates are given as for stack.

Examples:
  halocorr link cslc/*.h5 -o linked.nc --window 17x33 --stride 3x6 --quicklook linked.png
  halocorr link @slcs.txt -o linked.h5 --ministack 30 --estimator emi --ps-threshold 0)";

void start_link(const Session& session) {
  const Arguments& arguments = session.arguments;
  RunOptions options = read_run_options(session);
  const LinkRequest request = read_link_request(arguments, {}, options.protected_files);
  summarise(session, run_link(session.ranks, request, options, session.console));
}

}  // namespace

Command link_command() {
  Options own = link_options("1x1", "this result");
  own.push_back(
      {"quicklook", "FILE.png", "Draw the temporal coherence, last phase and scatterers"});
  return {.name = "link",
          .summary = "Phase linking: one phase for each date of a coregistered stack",
          .operands = {stack_operand()},
          .options = with_run_options({"output", "FILE", "The HDF5 result (required)", true},
                                      with_stop_options(with_raster_options(own))),
          .examples = link_examples,
          .run = start_link};
}

}  // namespace halocorr::cli
