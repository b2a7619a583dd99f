#include "src/deconvolve/deconvolve.hpp"

#include <cmath>

#include "runtime/compose.hpp"
#include "runtime/text.hpp"
#include "src/deconvolve/layout.hpp"
#include "src/deconvolve/quicklook.hpp"
#include "src/deconvolve/work.hpp"

namespace halocorr {
namespace {

/// Holes are filled from their neighbours, and then so often from the model.
constexpr int refills = 2;

DeconvolutionParameters parameters_of(const DeconvolveRequest& request, const CubeInput& cube) {
  const Shape field = cube.reader->info().plane_shape();
  const auto [row, col] =
      request.centre.value_or(std::array{middle_of(field.rows), middle_of(field.cols)});
  std::vector<Disc> discs = request.also_protect;
  if (request.protect) discs.insert(discs.begin(), *request.protect);
  std::optional<Annulus> annulus;
  if (request.normalize_flux) annulus = request.flux_annulus.value_or(usual_annulus(field));
  return {field,         cube.wavelengths,
          row,           col,
          request.order, request.basis,
          discs,         cube.mask,
          annulus,       request.edge.value_or(usual_edge(field))};
}

void warn_of_futile_choices(const DeconvolutionParameters& parameters, Observer& observer) {
  if (std::ssize(parameters.wavelengths) == parameters.order + 1)
    observer.warn(
        "the polynomials have a term for each plane, so they will fit all that is there.");
  const auto beyond = [](double position, Index length) {
    return std::max({0.0, -0.5 - position, position - (static_cast<double>(length) - 0.5)});
  };
  const Shape field = parameters.field;
  for (const Disc& disc : parameters.protect) {
    if (std::hypot(beyond(disc.row, field.rows), beyond(disc.col, field.cols)) <= disc.radius)
      continue;
    observer.warn(
        compose("`protect` is outside the field of {}, and protects nothing. Give ROW,COL,RADIUS "
                "in pixels of the cube.",
                to_string(field)));
  }
}

/// All ranks work on each exposure, unless there are enough exposures for each rank to have its
/// own. `measuring` is null unless the flux is normalised.
Stages stages_of(Index exposures, int ranks, MeasureWork* measuring, FitWork& fitting,
                 SubtractWork& subtracting) {
  Stages stages;
  for (Index exposure = 0; exposure < exposures; ++exposure) {
    std::optional<int> owner;
    if (ranks > 1 && exposures >= ranks) owner = static_cast<int>(exposure * ranks / exposures);
    const std::size_t first = stages.size();
    for (int round = 0; round <= refills; ++round) {
      if (measuring != nullptr) stages.push_back(measuring->stage(exposure, round, owner));
      stages.push_back(fitting.stage(exposure, round, owner));
    }
    for (Stage& stage : std::span(stages).subspan(first)) stage.feeds = stages.size();
    stages.push_back(subtracting.stage(exposure, owner));
  }
  return stages;
}

}  // namespace

RunSummary run_deconvolve(Communicator& ranks, const DeconvolveRequest& request,
                          const RunOptions& options, Observer& observer) {
  if (request.flux_annulus && !request.normalize_flux)
    throw InputError(compose("`flux-annulus` needs `normalize-flux`. Add it, or leave both out."));
  CubeInput cube = open_cube(request, observer);
  if (request.mask) add_mask(cube, *request.mask, observer);
  const DeconvolutionParameters parameters = parameters_of(request, cube);
  const Deconvolver deconvolver(parameters);
  warn_of_futile_choices(parameters, observer);
  if (!request.edge && usual_edge(parameters.field) == 0)
    observer.note(
        compose("using the whole field. Its outer 2 pixels can ring; `edge` 2 voids them."));

  Starlight starlight;
  std::optional<MeasureWork> measuring;
  if (request.normalize_flux) measuring.emplace(cube, deconvolver, starlight);
  FitWork fitting(cube, deconvolver, starlight);
  SubtractWork subtracting(cube, deconvolver, starlight, request.model);
  CommandJob job{.command = "deconvolve",
                 .inputs = cube.files,
                 .bytes_read = [&] { return cube.reader->bytes_read(); },
                 .layout = deconvolution_layout(request, cube, parameters),
                 .output = hdf5_or_fits_output(
                     options.output,
                     [&](const ResultLayout& layout) { return deconvolution_cards(cube, layout); }),
                 .stages =
                     [&](JobContext& /*context*/) {
                       return stages_of(cube.exposures, ranks.size(),
                                        measuring ? &*measuring : nullptr, fitting, subtracting);
                     }};
  std::vector<float> pictures;
  job.before_publishing = [&](JobContext& /*context*/) {
    if (!request.quicklook.empty()) pictures = subtracting.gather_pictures(ranks);
    const FluxDoubts doubts{ranks.any(starlight.doubts.has_uneven_annulus),
                            ranks.any(starlight.doubts.has_faint_plane)};
    for (const Message& warning : doubts.warnings()) observer.warn(warning);
    if (ranks.any(subtracting.has_values())) return;
    observer.warn(
        compose("all of the result is NaN: no spaxel has enough valid planes for its polynomial. "
                "Check the cube for NaN, and `center`, `mask`, `protect` and `order`."));
  };
  job.quicklook = {
      request.quicklook,
      [&] { draw_deconvolution_quicklook(pictures, parameters.field, request.quicklook); }, true};
  return run_job(ranks, options, observer, std::move(job));
}

}  // namespace halocorr
