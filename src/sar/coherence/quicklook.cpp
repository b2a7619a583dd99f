#include "src/sar/coherence/quicklook.hpp"

#include "io/picture/panels.hpp"
#include "src/sar/coherence/layout.hpp"
#include "src/sar/earlier_result.hpp"

namespace halocorr {

void draw_coherence_quicklook(const std::string& result, const ResultLayout& layout,
                              const std::string& png) {
  std::vector<Panel> panels;
  const auto has = [&](const char* layer) {
    return std::ranges::count(layout.layers, layer, &Layer::name) > 0;
  };
  if (has(layer_names::coherence)) {
    const bool mean_of_pairs = has(layer_names::mean_coherence);
    panels.push_back(
        {mean_of_pairs ? "mean coherence" : "coherence", {"0", "0.5", "1"}, grey_scale});
    fill_panel(
        panels.back(),
        *open_layer(result, mean_of_pairs ? layer_names::mean_coherence : layer_names::coherence),
        Averaging::samples, [](std::complex<double> mean) { return mean.real(); });
  }
  if (has(layer_names::drop_score)) {
    constexpr double highest = 10;
    panels.push_back({"drop score", {"0", "5", "10"}, sequential_scale});
    fill_panel(
        panels.back(), *open_layer(result, layer_names::drop_score), Averaging::samples,
        [](std::complex<double> mean) { return std::clamp(mean.real() / highest, 0.0, 1.0); });
  }
  if (has(layer_names::interferogram))
    panels.push_back(
        phase_panel("phase (radians)", *open_layer(result, layer_names::interferogram)));
  save_png(PanelSheet(panels).canvas(), png);
}

}  // namespace halocorr
