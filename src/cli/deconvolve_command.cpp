#include "runtime/option_values.hpp"
#include "runtime/text.hpp"
#include "src/cli/common_options.hpp"
#include "src/deconvolve/deconvolve.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* deconvolve_examples =
    R"(A cube is FITS (FILE or FILE[NAME]), .npy or HDF5, with three dimensions, or four with exposures.

Examples:
  halocorr deconvolve cube.fits -o clean.fits --quicklook clean.png
  halocorr deconvolve cube.npy -o clean.h5 --wavelengths 1.5:2.4 --center 60.5,71 --protect 82,33,6)";

Basis parse_basis(const std::string& text) {
  const std::string name = lower_case(trim(text));
  if (name == "wavelength") return Basis::wavelength;
  if (name != "inverse" && name != "1/wavelength")
    refuse_value("basis", text, "inverse or wavelength");
  return Basis::inverse_wavelength;
}

void start_deconvolve(const Session& session) {
  const Arguments& arguments = session.arguments;
  DeconvolveRequest request{.cube = {arguments.text("cube").value_or("")},
                            .wavelengths = arguments.text("wavelengths").value_or(""),
                            .wavelength_axis = arguments.count("wavelength-axis"),
                            .basis = parse_basis(arguments.text("basis").value_or("inverse")),
                            .model = arguments.flag("model"),
                            .quicklook = arguments.output("quicklook")};
  request.order = arguments.count("order").value_or(request.order);
  if (const auto at = arguments.numbers("center", "ROW,COL"); !at.empty())
    request.centre = {at[0], at[1]};
  for (const auto& disc : arguments.all_numbers("protect", "ROW,COL,RADIUS"))
    request.also_protect.push_back({disc[0], disc[1], disc[2]});
  if (const auto mask = arguments.text("mask")) request.mask = {*mask};
  request.normalize_flux = arguments.flag("normalize-flux");
  if (const auto ring = arguments.numbers("flux-annulus", "INNER,OUTER"); !ring.empty())
    request.flux_annulus = {ring[0], ring[1]};
  request.edge = arguments.count("edge");
  summarise(session,
            run_deconvolve(session.ranks, request, read_run_options(session), session.console));
}

}  // namespace

Command deconvolve_command() {
  const Options own{
      {"wavelengths", "FIRST:LAST|FILE", "Evenly spaced, or listed (default: the header's)"},
      {"wavelength-axis", "0|1", "Of a 4-D cube, from the slowest (default: the header's, or 0)"},
      {"center", "ROW,COL", "The star (default: rows/2,cols/2)"},
      {"order", "N", "Of each spaxel's polynomial, up to 15 (default 2)"},
      {"basis", "inverse|wavelength", "Its variable (default inverse: 1/wavelength)"},
      {"protect", "ROW,COL,RADIUS", "Keep a known companion out of the fits (repeatable)", false,
       true},
      {"mask", "RASTER", "Zero or NaN excludes a pixel in every plane"},
      {"normalize-flux", "", "Divide each plane by its starlight for the fit"},
      {"flux-annulus", "INNER,OUTER",
       "Where that is measured, in pixels at the longest wavelength"},
      {"edge", "N",
       "Pixels along each side that ring, and become NaN (default 2; 0 under 128x128)"},
      {"model", "", "Also store the starlight that was subtracted"},
      {"quicklook", "FILE.png", "Draw the mean over wavelength, before and after"}};
  return {.name = "deconvolve",
          .summary = "Remove a star's speckles from an integral-field cube",
          .operands = {{"cube", "CUBE", "The spectral cube", true}},
          .options = with_run_options(
              {"output", "FILE", "The result: HDF5, or FITS if so named (required)", true},
              with_stop_options(own)),
          .examples = deconvolve_examples,
          .run = start_deconvolve};
}

}  // namespace halocorr::cli
