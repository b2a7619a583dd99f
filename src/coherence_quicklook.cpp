#include "src/coherence_quicklook.hpp"

#include <array>
#include <complex>
#include <numbers>

#include "io/picture/canvas.hpp"
#include "src/coherence_layout.hpp"

namespace halocorr {
namespace {

constexpr Index longest_side = 1000;
constexpr Index margin = 16;
constexpr Index title_height = 20;
constexpr Index bar_height = 14;
constexpr Index legend_height = 44;
constexpr Index narrowest_panel = 240;
constexpr Colour paper{255, 255, 255};
constexpr Colour ink{30, 30, 30};
constexpr Colour no_data{25, 45, 90};

/// A large scene is sampled, not read whole: this many rows for each row of the picture.
constexpr Index rows_sampled = 4;

/// A layer at the size at which it is shown. Values run from 0 to 1, or are NaN.
struct Panel {
  std::string_view title;
  std::array<std::string_view, 3> ticks;
  Colour (*scale)(double);
  Shape shape{};
  std::vector<double> values{};
};

bool is_valid(float value) { return std::isfinite(value); }
bool is_valid(std::complex<float> value) {
  return is_valid(value.real()) && is_valid(value.imag());
}

/// Fills the panel with `fraction` of the mean of each square of `T`s.
template <typename T, typename Fraction>
Panel reduce(Panel panel, const std::string& layer, const Fraction& fraction) {
  const auto reader = open_raster({layer}, SampleKind::any);
  const Box all = whole(reader->info().shape);
  const Index step = ceil_div(std::max(all.rows.end, all.cols.end), longest_side);
  panel.shape = {ceil_div(all.rows.end, step), ceil_div(all.cols.end, step)};

  std::vector<T> samples(all.cols.end);
  for (Index row = 0; row < panel.shape.rows; ++row) {
    std::vector<std::complex<double>> sums(panel.shape.cols);
    std::vector<double> counts(panel.shape.cols);
    const Range rows = all.rows.piece(row, step);
    for (Index r = rows.begin; r < rows.end; r += ceil_div(step, rows_sampled)) {
      for (const Job& job :
           reader->read({{r, r + 1}, all.cols}, std::as_writable_bytes(std::span(samples))))
        job();
      for (Index col = 0; col < panel.shape.cols; ++col) {
        const Range cols = all.cols.piece(col, step);
        for (const T sample : std::span(samples).subspan(cols.begin, cols.size())) {
          if (!is_valid(sample)) continue;
          sums[col] += std::complex<double>(sample);
          counts[col] += 1;
        }
      }
    }
    for (Index col = 0; col < panel.shape.cols; ++col) {
      panel.values.push_back(counts[col] > 0 ? fraction(sums[col] / counts[col]) : std::nan(""));
    }
  }
  return panel;
}

void draw_legend(Canvas& canvas, const Panel& panel, Index top, Range cols) {
  for (Index col = cols.begin; col < cols.end; ++col) {
    const double fraction =
        static_cast<double>(col - cols.begin) / static_cast<double>(cols.size() - 1);
    canvas.fill({{top, top + bar_height}, {col, col + 1}}, panel.scale(fraction));
  }
  for (Index i = 0; i < 3; ++i) {
    const Index tick = cols.begin + i * (cols.size() - 1) / 2;
    const std::string_view label = panel.ticks.at(i);
    canvas.fill({{top, top + bar_height + 4}, {tick, tick + 1}}, ink);
    canvas.write(top + bar_height + 8, tick - i * Canvas::size_of_text(label).cols / 2, label, ink);
  }
}

void draw_panel(Canvas& canvas, const Panel& panel, Index zoom, Range cols) {
  canvas.write(margin, cols.begin, panel.title, ink);
  const Index top = margin + title_height;
  for (Index i = 0; i < panel.shape.count(); ++i) {
    const auto dot = [&](Index at, Index origin) {
      return Range{at, at + 1}.scaled(zoom).shifted(origin);
    };
    canvas.fill({dot(i / panel.shape.cols, top), dot(i % panel.shape.cols, cols.begin)},
                std::isnan(panel.values[i]) ? no_data : panel.scale(panel.values[i]));
  }
  draw_legend(canvas, panel, top + panel.shape.rows * zoom + 10, cols);
}

}  // namespace

void draw_coherence_quicklook(const std::string& result, const ResultLayout& layout,
                              const std::string& png) {
  std::vector<Panel> panels;
  const auto has = [&](const char* layer) {
    return std::ranges::count(layout.layers, layer, &Layer::name) > 0;
  };
  if (has(layer_names::coherence)) {
    const bool mean_of_pairs = has(layer_names::mean_coherence);
    panels.push_back(reduce<float>(
        {mean_of_pairs ? "mean coherence" : "coherence", {"0", "0.5", "1"}, grey_scale},
        result + ":/" + (mean_of_pairs ? layer_names::mean_coherence : layer_names::coherence),
        [](std::complex<double> mean) { return mean.real(); }));
  }
  if (has(layer_names::interferogram)) {
    panels.push_back(reduce<std::complex<float>>(
        {"phase (radians)", {"-pi", "0", "+pi"}, cyclic_scale}, result + ":/interferogram",
        [](std::complex<double> mean) { return 0.5 + std::arg(mean) / (2 * std::numbers::pi); }));
  }

  const Shape shape = panels.at(0).shape;
  const Index zoom = std::max<Index>(1, 600 / std::max(shape.rows, shape.cols));
  const Index width = std::max(shape.cols * zoom, narrowest_panel);
  Canvas canvas({margin + title_height + shape.rows * zoom + legend_height + margin / 2,
                 margin + std::ssize(panels) * (width + margin)},
                paper);
  Range cols{margin, margin + width};
  for (const Panel& panel : panels) {
    draw_panel(canvas, panel, zoom, cols);
    cols = cols.shifted(width + margin);
  }
  save_png(canvas, png);
}

}  // namespace halocorr
