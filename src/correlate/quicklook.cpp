#include "src/correlate/quicklook.hpp"

#include <cerrno>
#include <cmath>
#include <cstdio>

#include "io/files/paths.hpp"
#include "io/picture/charts.hpp"
#include "io/result/output_paths.hpp"
#include "runtime/error.hpp"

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

/// Each sign has a plot of its own, because the gap between the two would hide their drift.
std::vector<Plot> plots_of_drift(const Arrays& totals,
                                 const std::vector<std::vector<double>>& histories,
                                 const CorrelationParameters& parameters) {
  const std::size_t blocks = histories[0].size();
  if (blocks < 2) return {};
  const bool is_calibrated = histories.size() == 2;
  const std::string time = parameters.sample_rate ? "seconds" : "samples";
  const double last = static_cast<double>(blocks - 1) * parameters.block_seconds();
  const std::vector<double>& tau = totals.at("allan/tau");
  std::vector<Plot> plots;
  Plot allan{"log10 Allan deviation by " + time + ", in octaves", tau.front(), tau.back()};
  for (std::size_t sign = 0; sign < histories.size(); ++sign) {
    const std::string both = sign == 0 ? "A + B" : "A - B";
    Curve curve{is_calibrated ? both : "", sign == 0 ? red : blue, histories[sign]};
    if (is_calibrated) curve.values = decibels(curve.values);
    plots.push_back({(is_calibrated ? "dB over shot noise by " : "trace of cross by ") + time,
                     0,
                     last,
                     {curve}});
    curve.values.clear();
    for (std::size_t level = 0; level < tau.size(); ++level)
      curve.values.push_back(
          std::log10(totals.at("allan/deviation")[level * histories.size() + sign]));
    allan.curves.push_back(curve);
  }
  if (blocks > 2) plots.push_back(allan);
  return plots;
}

void replace_png(const Canvas& canvas, const std::string& png) {
  if (!is_regular_file(png)) return save_png(canvas, png);
  const std::string target = link_target(png);
  save_png(canvas, partial_path(target));
  if (std::rename(partial_path(target).c_str(), target.c_str()) != 0)
    throw RunError("cannot replace " + png + ": " + system_message(errno) + ".");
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

void draw_correlation_quicklook(const Arrays& totals,
                                const std::vector<std::vector<double>>& histories,
                                const CorrelationParameters& parameters, const std::string& png,
                                bool is_watched) {
  struct Matrix {
    const char* dataset;
    const char* title;
    double neutral;
  };
  std::vector<Matrix> matrices{
      {"cross", "cross", 0}, {"auto_a", "auto A", 0}, {"auto_b", "auto B", 0}};
  if (parameters.g2) matrices.push_back({"g2", "g2", 1});
  std::vector<Plot> plots = plots_of(totals, parameters);
  std::ranges::move(plots_of_drift(totals, histories, parameters), std::back_inserter(plots));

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
  is_watched ? replace_png(canvas, png) : save_png(canvas, png);
}

}  // namespace halocorr
