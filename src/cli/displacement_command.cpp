#include "src/cli/chain_options.hpp"
#include "src/cli/stack_options.hpp"
#include "src/displacement.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* displacement_examples =
    R"(Runs link, unwrap and timeseries. It leaves linked.nc, unwrapped.nc, timeseries.nc, velocity.png and
velocity.tif in the folder, and --resume continues at whichever step was stopped. OPERA's files of several
bursts are linked burst by burst, and then joined.

Examples:
  halocorr displacement cslc/*.h5 -o motion --window 17x33 --mask land.tif
  halocorr displacement @slcs.txt -o motion --wavelength 0.05546576 --reference 120,300 --resume)";

void start_displacement(const Session& session) {
  const Arguments& arguments = session.arguments;
  RunOptions options = read_run_options(session);
  const DisplacementRequest usual;
  const DisplacementRequest request{
      read_link_request(arguments, usual.link.parameters, options.protected_files),
      read_pair_rule(arguments).value_or(usual.pairs),
      arguments.number("max-days"),
      arguments.number("nlooks"),
      read_series_options(arguments),
      arguments.output("quicklook")};
  session.console.count_in("rows and planes");
  summarise(session, run_displacement(session.ranks, request, options, session.console));
}

}  // namespace

Command displacement_command() {
  Options own =
      with_series_options(with_pair_options(link_options("3x6", "the run in this folder")));
  own.push_back({"quicklook", "FILE.png", "Draw the velocity here too"});
  return {
      .name = "displacement",
      .summary = "From a coregistered stack to a map of velocity, in one run",
      .operands = {stack_operand()},
      .options = with_run_options({"output", "DIR", "The folder for the results (required)", true},
                                  with_stop_options(with_raster_options(own))),
      .examples = displacement_examples,
      .run = start_displacement};
}

}  // namespace halocorr::cli
