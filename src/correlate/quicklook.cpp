#include "src/correlate/quicklook.hpp"

#include <cmath>

#include "io/picture/charts.hpp"

namespace halocorr {
namespace {

constexpr Index cell = 300;
constexpr Index plot_height = 240;
constexpr Colour red{200, 50, 40};
constexpr Colour blue{40, 90, 190};
constexpr Colour black{30, 30, 30};

std::vector<double> decibels(std::vector<double> powers) {
  for (double& power : powers) power = 10 * std::log10(power);
  return powers;
}

std::vector<Plot> plots_of(const Arrays& totals, const CorrelationParameters& parameters) {
  std::vector<Plot> plots;
  if (parameters.lags) {
    const auto reach = static_cast<double>(*parameters.lags);
    plots.push_back({"covariance by lag",
                     -reach,
                     reach,
                     {{"A", red, totals.at("lags/auto_a")},
                      {"B", blue, totals.at("lags/auto_b")},
                      {"cross", black, totals.at("lags/cross")}}});
  }
  if (parameters.spectrum) {
    const Index last_bin = WelchWindows{*parameters.spectrum}.bins() - 1;
    const double highest = parameters.rate() * static_cast<double>(last_bin) /
                           static_cast<double>(*parameters.spectrum);
    plots.push_back({"power density (dB) by frequency",
                     0,
                     highest,
                     {{"A", red, decibels(totals.at("spectrum/psd_a"))},
                      {"B", blue, decibels(totals.at("spectrum/psd_b"))}}});
    plots.push_back(
        {"coherence by frequency", 0, highest, {{"", black, totals.at("spectrum/coherence")}}});
  }
  return plots;
}

}  // namespace

void draw_correlation_quicklook(const Arrays& totals, const CorrelationParameters& parameters,
                                const std::string& png) {
  struct Matrix {
    const char* dataset;
    const char* title;
    double neutral;
  };
  std::vector<Matrix> matrices{
      {"cross", "cross", 0}, {"auto_a", "auto A", 0}, {"auto_b", "auto B", 0}};
  if (parameters.g2) matrices.push_back({"g2", "g2", 1});
  const std::vector<Plot> plots = plots_of(totals, parameters);

  const Index matrix_height = cell + 70;
  Canvas canvas({matrix_height + std::ssize(plots) * plot_height, std::ssize(matrices) * cell},
                {255, 255, 255});
  Box place{{0, matrix_height}, {0, cell}};
  for (const Matrix& matrix : matrices) {
    draw_matrix(canvas, place, matrix.title, totals.at(matrix.dataset), parameters.cuts.period,
                matrix.neutral);
    place.cols = place.cols.shifted(cell);
  }
  place = {Range{0, plot_height}.shifted(matrix_height), {0, canvas.shape().cols}};
  for (const Plot& plot : plots) {
    draw_plot(canvas, place, plot);
    place.rows = place.rows.shifted(plot_height);
  }
  save_png(canvas, png);
}

}  // namespace halocorr
