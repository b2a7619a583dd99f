#include "io/text/stack_lists.hpp"
#include "src/cli/common_options.hpp"
#include "src/mosaic.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* mosaic_examples =
    R"(The parts are results of one of coherence, stack, filter and link, with the same dates or pairs and
with cells that line up. Where they overlap, a cell comes from the first part in which it is valid.

Examples:
  halocorr mosaic north.nc middle.nc south.nc -o frame.nc --quicklook frame.png)";

void start_mosaic(const Session& session) {
  RunOptions options = read_run_options(session);
  const MosaicRequest request{
      expand_lists(session.arguments.all("inputs"), options.protected_files),
      session.arguments.output("quicklook")};
  summarise(session, run_mosaic(session.ranks, request, options, session.console));
}

}  // namespace

Command mosaic_command() {
  return {.name = "mosaic",
          .summary = "Join the results of neighbouring bursts on one map",
          .operands = {{"inputs", "RESULT", "The parts; @FILE stands for those that it lists", true,
                        true}},
          .options = with_run_options(
              {"output", "FILE", "The HDF5 result (required)", true},
              with_stop_options({{"quicklook", "FILE.png", "Draw it as the parts' command does"}})),
          .examples = mosaic_examples,
          .run = start_mosaic};
}

}  // namespace halocorr::cli
