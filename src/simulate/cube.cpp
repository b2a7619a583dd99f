#include "src/simulate_cube.hpp"

#include "io/fits/image_file.hpp"
#include "io/raster/raster_reader.hpp"
#include "runtime/option_values.hpp"
#include "src/simulate/simulation.hpp"

namespace halocorr {
namespace {

void validate(const CubeModel& model) {
  if (model.wavelengths.empty())
    throw InputError("the cube has no wavelengths. Give one for each plane.");
  const auto [shortest, longest] = std::ranges::minmax(model.wavelengths);
  check_range("wavelengths", shortest, 1e-6, 1e6);
  check_range("wavelengths", longest, 1e-6, 1e6);
  check_count("exposures", model.exposures, 1, 1'000'000);
  check_range("noise", model.noise, 0, 1e6);
  check_range("holes", model.holes, 0, 1);
  check_range("flux-jitter", model.flux_jitter, 0, 0.15);
  RasterInfo info{"the cube"};
  set_array_shape(
      info, {model.exposures, std::ssize(model.wavelengths), model.field.rows, model.field.cols});
}

ResultLayout layout_of(const CubeModel& model) {
  ResultLayout layout{.attributes = {{"seed", static_cast<Index>(model.seed)},
                                     {"center", std::vector{model.centre_row, model.centre_col}},
                                     {"noise", model.noise},
                                     {"holes", model.holes}},
                      .axes = {{"row", model.field.rows},
                               {"col", model.field.cols},
                               {"wavelength",
                                std::ssize(model.wavelengths),
                                0,
                                1,
                                {{"units", "um"}},
                                model.wavelengths}},
                      .layers = {{"cube", SampleType::float32, {2, 0, 1}}}};
  if (const auto companion = model.companion) {
    layout.attributes.emplace_back("companion",
                                   std::vector{companion->row, companion->col, companion->peak});
  }
  if (model.flux_jitter > 0) layout.attributes.emplace_back("flux_jitter", model.flux_jitter);
  if (model.exposures > 1) {
    layout.axes.push_back({"exposure", model.exposures});
    layout.layers[0].axes = {3, 2, 0, 1};
  }
  return layout;
}

fits::Cards wavelength_cards(const std::vector<double>& wavelengths) {
  const auto steps = std::max(1.0, static_cast<double>(wavelengths.size() - 1));
  return {fits::make_card("CTYPE3", "WAVE"), fits::make_card("CUNIT3", "um"),
          fits::make_card("CRPIX3", 1.0), fits::make_card("CRVAL3", wavelengths.front()),
          fits::make_card("CDELT3", (wavelengths.back() - wavelengths.front()) / steps)};
}

}  // namespace

RunSummary run_simulate_cube(Communicator& ranks, const CubeModel& model, RunOptions options,
                             Observer& observer) {
  validate(model);
  // The work sees the planes as one tall raster.
  const ResultLayout tall{
      .axes = {{"row", model.exposures * std::ssize(model.wavelengths) * model.field.rows},
               {"col", model.field.cols}},
      .layers = {{"cube", SampleType::float32, {0, 1}}}};
  Simulation work(tall, [&](const Stream& stream, const RasterOutputs& out) {
    simulate_cube(stream, model, out.rows().begin, out.plane<float>("cube"));
  });
  const auto cards = [&](const ResultLayout& /*layout*/) {
    return std::vector(1, wavelength_cards(model.wavelengths));
  };
  CommandJob job =
      work.job("simulate cube", layout_of(model), hdf5_or_fits_output(options.output, cards));
  return run_simulation(ranks, std::move(options), observer, std::move(job));
}

}  // namespace halocorr
