#include "runtime/option_values.hpp"
#include "src/cli/common_options.hpp"
#include "src/deconvolve/cube_input.hpp"
#include "src/simulate_cube.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* simulate_cube_examples = R"(Examples:
  halocorr simulate cube -o cube.fits --seed 1 --companion 82,33,0.01
  halocorr simulate cube -o night.h5 --shape 512x512 --planes 256 --exposures 8 --holes 0.01)";

void start_simulate_cube(const Session& session) {
  const Arguments& arguments = session.arguments;
  CubeModel model;
  model.field = arguments.shape("shape").value_or(model.field);
  model.exposures = arguments.count("exposures").value_or(model.exposures);
  model.seed = arguments.count("seed").value_or(model.seed);
  model.noise = arguments.number("noise").value_or(model.noise);
  model.holes = arguments.number("holes").value_or(model.holes);
  model.flux_jitter = arguments.number("flux-jitter").value_or(model.flux_jitter);

  const Index planes = arguments.count("planes").value_or(60);
  check_count("planes", planes, 2, max_planes);
  const std::string range = arguments.text("wavelengths").value_or("1.5:2.4");
  const auto wavelengths = parse_wavelength_range(range, planes);
  if (!wavelengths) refuse_value("wavelengths", range, "FIRST:LAST, such as 1.5:2.4");
  model.wavelengths = *wavelengths;

  const auto centre = arguments.numbers("center", "ROW,COL");
  model.centre_row = centre.empty() ? middle_of(model.field.rows) : centre[0];
  model.centre_col = centre.empty() ? middle_of(model.field.cols) : centre[1];
  if (const auto at = arguments.numbers("companion", "ROW,COL,PEAK"); !at.empty())
    model.companion = {at[0], at[1], at[2]};
  summarise(session,
            run_simulate_cube(session.ranks, model, read_run_options(session), session.console));
}

}  // namespace

Command simulate_cube_command() {
  const Options own{{"seed", "N", "Seed of the random numbers (default 0)"},
                    {"shape", "RxC", "Of a plane (default 128x128)"},
                    {"planes", "N", "Wavelengths (default 60)"},
                    {"wavelengths", "FIRST:LAST", "In micrometres (default 1.5:2.4)"},
                    {"exposures", "N", "Above 1, a 4-D cube, each with its own speckles"},
                    {"center", "ROW,COL", "The star (default: rows/2,cols/2)"},
                    {"companion", "ROW,COL,PEAK", "Add one. Speckles near the star are about 1."},
                    {"noise", "SIGMA", "Add Gaussian noise"},
                    {"flux-jitter", "F", "Scale each plane at random, by this fraction"},
                    {"holes", "F", "The fraction of pixels that are NaN"}};
  return {.name = "simulate cube",
          .summary = "Make an integral-field cube of a star's speckles",
          .options = with_run_options(
              {"output", "FILE", "The cube: HDF5, or FITS if so named (required)", true}, own),
          .examples = simulate_cube_examples,
          .run = start_simulate_cube};
}

}  // namespace halocorr::cli
