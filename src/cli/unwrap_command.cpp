#include "src/cli/chain_options.hpp"
#include "src/cli/coherence_options.hpp"
#include "src/cli/stack_options.hpp"
#include "src/unwrap.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* unwrap_examples =
    R"(INPUT is a result of coherence, stack, filter or link; or a raster, complex or of wrapped radians,
with --coherence. Cells with one label in /component are unwrapped consistently with each other.

Examples:
  halocorr unwrap pair.h5 -o unwrapped.h5 --quicklook unwrapped.png
  halocorr unwrap linked.nc -o unwrapped.nc --pairs sequential:3 --mask land.tif
  halocorr unwrap filt.int --coherence filt.cor --nlooks 27 -o unwrapped.h5)";

void start_unwrap(const Session& session) {
  const Arguments& arguments = session.arguments;
  const RasterSource input = read_sources(arguments, {arguments.text("input").value_or("")}).at(0);
  const Area area = read_area(arguments, input);
  UnwrapRequest request{.input = input,
                        .pairs = read_pair_rule(arguments),
                        .max_days = arguments.number("max-days"),
                        .looks = arguments.number("nlooks"),
                        .masks = area.masks,
                        .exclusions = area.exclusions,
                        .wavelength = arguments.number("wavelength"),
                        .quicklook = arguments.output("quicklook"),
                        .extend = arguments.text("extend").value_or("")};
  if (const auto name = arguments.text("coherence")) request.coherence = companion_of(input, *name);
  session.console.count_in("planes");
  summarise(session,
            run_unwrap(session.ranks, request, read_run_options(session), session.console));
}

}  // namespace

Command unwrap_command() {
  const Options own{
      {"coherence", "RASTER", "From 0 to 1, for an input that has none"},
      {"mask", "RASTER", "Zero or NaN excludes a cell (repeatable)", false, true},
      {"exclude", "RASTER", "Any value but zero excludes a cell (repeatable)", false, true},
      wavelength_option(),
      {"extend", "EARLIER", "Copy the pairs that have not changed from this result"},
      {"quicklook", "FILE.png", "Draw the first plane before and after, and its components"}};
  return {
      .name = "unwrap",
      .summary = "Unwrap interferograms, and label the regions that can be trusted",
      .operands = {{"input", "INPUT", "The wrapped phase", true}},
      .options = with_run_options({"output", "FILE", "The HDF5 result (required)", true},
                                  with_stop_options(with_raster_options(with_pair_options(own)))),
      .examples = unwrap_examples,
      .run = start_unwrap};
}

}  // namespace halocorr::cli
