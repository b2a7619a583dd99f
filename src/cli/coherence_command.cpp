#include "runtime/text.hpp"
#include "src/cli/common_options.hpp"
#include "src/coherence.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* examples =
    R"(A raster is a .npy file, an HDF5 FILE or FILE:/dataset, or a headerless file.

Examples:
  halocorr coherence ref.npy sec.npy -o coherence.h5 --quicklook coherence.png
  halocorr coherence a.h5:/data/VV b.h5:/data/VV -o out.h5 --looks 3x9 --layers coherence,interferogram
  halocorr coherence ref.slc sec.slc -o out.h5 --shape 13509x21632 --dtype cint16,complex64
  mpirun --bind-to none -n 4 halocorr coherence ref.npy sec.npy -o out.h5 --window 21x21)";

CoherenceParameters read_parameters(const Arguments& arguments) {
  CoherenceParameters parameters;
  parameters.looks = arguments.shape("looks").value_or(parameters.looks);
  if (parameters.looks != Shape{1, 1}) parameters.window = {1, 1};
  parameters.window = arguments.shape("window").value_or(parameters.window);
  parameters.min_valid = arguments.number("min-valid").value_or(parameters.min_valid);
  return parameters;
}

LayerChoice read_layers(const Arguments& arguments) {
  if (!arguments.has("layers")) return {};
  LayerChoice layers{.coherence = false};
  for (const std::string& name : arguments.list("layers")) {
    if (name == "coherence") {
      layers.coherence = true;
    } else if (name == "interferogram") {
      layers.interferogram = true;
    } else if (name == "amplitude") {
      layers.amplitude = true;
    } else {
      refuse_value("--layers", name, "any of coherence, interferogram and amplitude, with commas");
    }
  }
  return layers;
}

void run(const Session& session) {
  const Arguments& arguments = session.arguments;
  const std::vector<HeaderlessLayout> layouts = read_headerless_layouts(arguments, 2);
  CoherenceRequest request{.reference = {arguments.text("reference").value_or(""), layouts[0]},
                           .secondary = {arguments.text("secondary").value_or(""), layouts[1]},
                           .parameters = read_parameters(arguments),
                           .layers = read_layers(arguments),
                           .quicklook = arguments.text("quicklook").value_or("")};
  const HeaderlessLayout like_reference{.big_endian = layouts[0].big_endian,
                                        .offset = layouts[0].offset};
  if (const auto mask = arguments.text("mask")) request.mask = {*mask, like_reference};
  if (const auto phase = arguments.text("flatten")) request.flatten = {*phase, like_reference};
  if (const auto region = arguments.text("region")) request.region = parse_box("--region", *region);
  summarise(session,
            run_coherence(session.ranks, request, read_run_options(session), session.console));
}

}  // namespace

Command coherence_command() {
  const Options own{
      {"looks", "RxC", "Samples in each cell of the output (default 1x1)"},
      {"window", "RxC", "Sliding window of cells, 1 to 255 (default 5x5, or 1x1 with looks)"},
      {"min-valid", "F", "A cell with a smaller fraction of samples is void (default 0.5)"},
      {"layers", "LIST", "From coherence (default), interferogram, amplitude"},
      {"flatten", "RASTER", "Phase in radians to remove from every sample"},
      {"mask", "RASTER", "Zero or NaN excludes a sample"},
      {"region", "R0:R1,C0:C1", "Crop the inputs to this half-open box"},
      {"quicklook", "FILE.png", "Draw a reduced picture of the coherence and the phase"}};
  return {.name = "coherence",
          .summary = "Coherence, interferogram and amplitudes of two coregistered SLC images",
          .operands = {{"reference", "REF", "The reference image", true},
                       {"secondary", "SEC", "The secondary image, on the same grid", true}},
          .options = with_run_options({"output", "FILE", "The HDF5 result (required)", true},
                                      with_headerless_options(own)),
          .examples = examples,
          .run = run};
}

}  // namespace halocorr::cli
