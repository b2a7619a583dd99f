#include "src/deconvolve/layout.hpp"

#include "io/fits/image_file.hpp"

namespace halocorr {

ResultLayout deconvolution_layout(const DeconvolveRequest& request, const CubeInput& cube,
                                  const DeconvolutionParameters& parameters) {
  enum : std::uint8_t { row, col, wavelength, exposure };
  ResultLayout layout{
      .attributes = {{"cube", cube.reader->info().name},
                     {"center", std::vector{parameters.centre_row, parameters.centre_col}},
                     {"order", parameters.order},
                     {"basis", parameters.basis == Basis::wavelength ? "wavelength" : "inverse"},
                     {"wavelength_range",
                      std::vector{cube.wavelengths.front(), cube.wavelengths.back()}}},
      .axes = {{"row", parameters.field.rows},
               {"col", parameters.field.cols},
               {.name = "wavelength",
                .length = std::ssize(cube.wavelengths),
                .values = cube.wavelengths}}};
  if (!cube.wavelength_unit.empty())
    layout.axes[wavelength].attributes = {{"units", cube.wavelength_unit}};
  std::vector<double> discs;
  for (const Disc& disc : parameters.protect)
    discs.insert(discs.end(), {disc.row, disc.col, disc.radius});
  if (!discs.empty()) layout.attributes.emplace_back("protect", discs);
  append(layout.attributes, cube.mask_attributes);
  if (parameters.edge > 0) layout.attributes.emplace_back("edge", parameters.edge.value_or(0));
  if (const auto ring = parameters.flux_annulus) {
    append(layout.attributes,
           {{"normalize_flux", Index{1}}, {"flux_annulus", std::vector{ring->inner, ring->outer}}});
  }

  std::vector<std::size_t> picture{row, col};
  std::vector<std::size_t> planes{wavelength, row, col};
  std::vector<std::size_t> spectrum{wavelength};
  if (cube.has_exposures) {
    spectrum.insert(spectrum.begin(), exposure);
    layout.axes.push_back({"exposure", cube.exposures});
    layout.attributes.emplace_back("wavelength_axis", Index{cube.wavelength_is_slowest ? 0 : 1});
    picture.insert(picture.begin(), exposure);
    planes.insert(planes.begin() + (cube.wavelength_is_slowest ? 1 : 0), exposure);
  }
  const auto add = [&](const char* name, const auto& axes, const char* long_name) {
    layout.layers.push_back({name, SampleType::float32, axes, {{"long_name", long_name}}});
  };
  add("residual", planes, "the cube less the model of the starlight");
  add("collapsed", picture, "mean of the residual over wavelength");
  if (request.model) add("model", planes, "the starlight that was subtracted");
  if (request.normalize_flux) add("flux", spectrum, "starlight of each plane, over the median");
  return layout;
}

std::vector<fits::Cards> deconvolution_cards(const CubeInput& cube, const ResultLayout& layout) {
  fits::Cards with_history = cube.cards;
  for (const auto& [name, value] : layout.attributes) {
    std::ranges::move(fits::history_cards("halocorr " + name + ": " + to_string(value)),
                      std::back_inserter(with_history));
  }
  std::vector<fits::Cards> cards{with_history, fits::sky_cards(cube.cards)};
  for (const Layer& layer : std::span(layout.layers).subspan(2))
    cards.push_back(layer.name == "model" ? cube.cards : fits::Cards());
  return cards;
}

}  // namespace halocorr
