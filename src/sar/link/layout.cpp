#include "src/sar/link/layout.hpp"

#include "src/sar/stack_layout.hpp"

namespace halocorr {

ResultLayout link_layout(const LinkRequest& request, const SlcInputs& inputs, const CellGrid& grid,
                         const std::vector<Date>& dates, Observer& observer) {
  constexpr std::size_t date_axis = 2;
  constexpr std::size_t ministack_axis = 3;
  const LinkParameters& parameters = request.parameters;
  const auto layer = [](const char* name, SampleType type, std::vector<std::size_t> axes,
                        const char* long_name) {
    return Layer{name, type, std::move(axes), {{"long_name", long_name}}};
  };
  std::vector<Layer> layers{
      layer(link_layers::phase, SampleType::float32, {date_axis, 0, 1},
            "linked phase of each date against the cell's first"),
      layer(link_layers::ministack_coherence, SampleType::float32, {ministack_axis, 0, 1},
            "temporal coherence up to each ministack"),
      layer(link_layers::temporal_coherence, SampleType::float32, {0, 1}, "temporal coherence"),
      layer(link_layers::amplitude, SampleType::float32, {0, 1}, "mean amplitude over the dates"),
      layer(link_layers::neighbours, SampleType::uint16, {0, 1},
            "samples used in the last ministack"),
      layer(link_layers::ps, SampleType::uint8, {0, 1}, "1 for a persistent scatterer")};
  layers[0].attributes.emplace_back("units", "radians");
  ResultLayout layout = cell_layout(
      inputs.images(), grid,
      {{"window", std::vector{parameters.window.rows, parameters.window.cols}},
       {"stride", std::vector{grid.stride.rows, grid.stride.cols}},
       {"neighbour_rule", std::string(neighbours_names.at(std::size_t(parameters.neighbours)))},
       {"alpha", parameters.alpha},
       {"estimator", std::string(estimator_names.at(std::size_t(parameters.estimator)))},
       {"ministack_dates", parameters.ministack},
       {"compressed", parameters.compressed},
       {"ps_threshold", parameters.ps_threshold}},
      std::move(layers),
      {{"date", inputs.size()}, {"ministack", ceil_div(inputs.size(), parameters.ministack)}});
  if (request.keep_state) layout.attributes.emplace_back("keep_state", Index{1});
  append(layout.attributes, area_attributes(request.area));
  append(layout.attributes, inputs.mask_attributes());
  add_dates(layout, date_axis, dates);
  supply_wavelength(layout, request.wavelength, observer);
  return layout;
}

}  // namespace halocorr
