#include "src/coherence_layout.hpp"

namespace halocorr {
namespace {

Axis cell_centres(const std::string& name, const std::string& direction, Range samples,
                  Index looks) {
  return {name,
          samples.size() / looks,
          static_cast<double>(samples.begin) + static_cast<double>(looks - 1) / 2,
          static_cast<double>(looks),
          {{"long_name", direction + " position of the cell's centre, in samples of the inputs"}}};
}

}  // namespace

ResultLayout coherence_layout(const CoherenceParameters& parameters, LayerChoice layers,
                              Box region) {
  const Shape looks = parameters.looks;
  const Shape window = parameters.window;
  ResultLayout layout{.attributes = {{"looks", std::vector{looks.rows, looks.cols}},
                                     {"window", std::vector{window.rows, window.cols}},
                                     {"nominal_looks", looks.count() * window.count()},
                                     {"min_valid", parameters.min_valid}},
                      .axes = {cell_centres("row", "azimuth", region.rows, looks.rows),
                               cell_centres("col", "range", region.cols, looks.cols)}};
  const auto add = [&](bool wanted, const char* name, SampleType type, const char* long_name) {
    if (wanted) layout.layers.push_back({name, type, {0, 1}, {{"long_name", long_name}}});
  };
  add(layers.coherence, "coherence", SampleType::float32, "interferometric coherence");
  add(layers.interferogram, "interferogram", SampleType::complex64,
      "mean of reference * conj(secondary)");
  add(layers.amplitude, "amplitude_reference", SampleType::float32,
      "root of the reference's mean power");
  add(layers.amplitude, "amplitude_secondary", SampleType::float32,
      "root of the secondary's mean power");
  return layout;
}

}  // namespace halocorr
