#include "src/sar/coherence/layout.hpp"

namespace halocorr {
namespace {

std::vector<Layer> chosen_layers(LayerChoice choice, bool stack, bool event) {
  std::vector<Layer> layers;
  std::vector<std::size_t> axes{0, 1};
  if (stack) axes = {2, 0, 1};
  const auto add = [&](bool wanted, const char* name, SampleType type, const char* long_name) {
    if (wanted) layers.push_back({name, type, axes, {{"long_name", long_name}}});
  };
  add(choice.coherence, layer_names::coherence, SampleType::float32, "interferometric coherence");
  add(choice.interferogram, layer_names::interferogram, SampleType::complex64,
      "mean of reference * conj(secondary)");
  add(choice.amplitude, layer_names::amplitude_reference, SampleType::float32,
      "root of the reference's mean power");
  add(choice.amplitude, layer_names::amplitude_secondary, SampleType::float32,
      "root of the secondary's mean power");
  axes = {0, 1};
  add(stack && choice.coherence, layer_names::mean_coherence, SampleType::float32,
      "mean coherence of the pairs");
  add(stack && choice.dispersion, layer_names::dispersion, SampleType::float32,
      "standard deviation over mean of the dates' amplitudes");
  add(event, layer_names::coherence_before, SampleType::float32,
      "mean coherence of consecutive dates before the event");
  add(event, layer_names::coherence_across, SampleType::float32,
      "coherence of the consecutive dates that span the event");
  add(event, layer_names::coherence_drop, SampleType::float32, "coherence before less across");
  add(event, layer_names::drop_score, SampleType::float32,
      "drop over the standard deviation of the coherence before");
  return layers;
}

}  // namespace

ResultLayout coherence_layout(const CoherenceOptions& options, const SlcInputs& inputs,
                              const CellGrid& grid, std::optional<Index> pairs,
                              std::optional<Date> event) {
  const Shape window = options.parameters.window;
  ResultLayout layout =
      cell_layout(inputs.images(), grid,
                  {{"window", std::vector{window.rows, window.cols}},
                   {"nominal_looks", grid.stride.count() * window.count()},
                   {"min_valid", options.parameters.min_valid}},
                  chosen_layers(options.layers, pairs.has_value(), event.has_value()),
                  pairs ? std::vector<Axis>{{"pair", *pairs}} : std::vector<Axis>{});
  if (options.parameters.remove_fringes) layout.attributes.emplace_back("remove_fringes", Index{1});
  if (event) layout.attributes.emplace_back("event", to_string(*event));
  append(layout.attributes, area_attributes(options.area));
  append(layout.attributes, inputs.mask_attributes());
  return layout;
}

}  // namespace halocorr
