#include "io/text/stack_lists.hpp"
#include "src/cli/chain_options.hpp"
#include "src/cli/coherence_options.hpp"
#include "src/cli/stack_options.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* timeseries_examples =
    R"(INPUT is a result of unwrap, or rasters of unwrapped radians with both dates in each name or its
metadata. Displacement is in metres, and positive toward the satellite.

Examples:
  halocorr timeseries unwrapped.nc -o timeseries.nc --quicklook velocity.png
  halocorr timeseries *_unw.tif --coherence *_cc.tif -o timeseries.nc --reference 10,5)";

void start_timeseries(const Session& session) {
  const Arguments& arguments = session.arguments;
  RunOptions options = read_run_options(session);
  TimeSeriesRequest request{
      .inputs =
          read_sources(arguments, expand_lists(arguments.all("inputs"), options.protected_files)),
      .options = read_series_options(arguments),
      .wavelength = arguments.number("wavelength"),
      .quicklook = arguments.output("quicklook"),
      .area = read_area_choice(arguments)};
  for (const std::string& name : expand_lists(arguments.all("coherence"), options.protected_files))
    request.coherences.push_back(
        companion_of(request.inputs.empty() ? RasterSource{} : request.inputs[0], name));
  summarise(session, run_timeseries(session.ranks, request, options, session.console));
}

}  // namespace

Command timeseries_command() {
  const Options own{{"coherence", "RASTER...", "One for each raster, or one for all; or @FILE",
                     false, true, true},
                    wavelength_option(),
                    {"quicklook", "FILE.png", "Draw the velocity"}};
  return {.name = "timeseries",
          .summary = "Each date's displacement, and the velocity, from unwrapped pairs",
          .operands = {{"inputs", "INPUT", "The pairs; @FILE stands for those that it lists", true,
                        true}},
          .options = with_run_options(
              {"output", "FILE", "The HDF5 result (required)", true},
              with_stop_options(with_raster_options(with_series_options(with_map_options(own))))),
          .examples = timeseries_examples,
          .run = start_timeseries};
}

}  // namespace halocorr::cli
