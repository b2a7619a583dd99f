#include "src/correlate/calibration.hpp"

#include <cmath>
#include <numbers>

#include "runtime/compose.hpp"

namespace halocorr {
namespace {

/// Fitted periods differ a little from run to run.
constexpr double period_tolerance = 1e-4;

/// The share of a run's noise that may miss the shot run's mode without a warning. It is 0.2 dB.
constexpr double most_lost_share = 0.05;

void check_suits(const ReferenceRun& run, const CorrelationParameters& parameters) {
  if (std::floor(run.period) != static_cast<double>(parameters.cuts.period) ||
      std::abs(run.period / parameters.period() - 1) > period_tolerance) {
    run.refuse(
        fmt::format("has a period of {}, but this run has {}. Correlate both with one period",
                    run.period, parameters.period()));
  }
  if (run.scale != std::array{parameters.scale_a(), parameters.scale_b()}) {
    run.refuse(compose("has a scale of {},{} for a count, but this run has {},{}. Give both the "
                       "same `volts-per-count`",
                       run.scale[0], run.scale[1], parameters.scale_a(), parameters.scale_b())
                   .marked());
  }
  for (const auto& [name, matrix] : run.totals) {
    if (!std::ranges::all_of(matrix, [](double value) { return std::isfinite(value); }))
      run.refuse("has totals that are not finite, as when all of its blocks were rejected");
  }
}

double quadratic_form(const std::vector<double>& mode, const double* matrix) {
  double sum = 0;
  for (const double left : mode) {
    for (const double right : mode) sum += left * right * *matrix++;
  }
  return sum;
}

/// The sum of the two channels' own matrices, less `background` if that is not empty.
std::vector<double> power_of(const Arrays& totals, const std::vector<double>& background = {}) {
  std::vector<double> power = totals.at("auto_a");
  for (std::size_t i = 0; i < power.size(); ++i)
    power[i] = power[i] + totals.at("auto_b")[i] - (background.empty() ? 0 : background[i]);
  return power;
}

/// About how far chance spreads the eigenvalues of a matrix that is white at this variance.
double chance_spread(double variance, Index side, Index segments) {
  return 2 * variance * std::sqrt(static_cast<double>(side) / static_cast<double>(segments));
}

}  // namespace

Calibration::Calibration(const ReferenceRun& shot, const std::optional<ReferenceRun>& dark,
                         const CorrelationParameters& parameters, const Warn& warn) {
  check_suits(shot, parameters);
  if (dark) check_suits(*dark, parameters);

  const Index side = parameters.cuts.period;
  if (dark) dark_power_ = power_of(dark->totals);
  fewest_segments_ = std::min(shot.segments, dark ? dark->segments : shot.segments);
  const std::vector<double> light = power_of(shot.totals, dark_power_);
  const TopEigenvector top = top_eigenvector(light, side);
  mode_ = top.vector;

  shot_ = level_of(shot, warn);
  if (dark) dark_ = level_of(*dark, warn);
  if (!(trace_of(light, side) > 0 && shot_.variance[0] > dark_.variance[0] &&
        shot_.variance[1] > dark_.variance[1])) {
    throw InputError(compose(
        "{} has no more noise than {}, so it gives no level to compare with. Are `shot` and "
        "`dark` the right way round?",
        shot.name, dark ? dark->name : "none at all"));
  }
  if (top.gap < chance_spread((shot_.variance[0] + shot_.variance[1]) / 2, side, shot.segments)) {
    warn(
        compose("the noise of {} has no clear pulse shape, so chance picks its mode. That "
                "overstates the shot level, and so the squeezing.",
                shot.name));
  }
}

void Calibration::warn_of_other_shape(const Arrays& totals, Index segments,
                                      const Warn& warn) const {
  if (segments == 0) return;
  const Index side = std::ssize(mode_);
  const std::vector<double> light = power_of(totals, dark_power_);
  const std::vector<double> own_mode = top_eigenvector(light, side).vector;
  const double most = quadratic_form(own_mode, light.data());
  const double lost = most - quadratic_form(mode_, light.data());
  const double chance = chance_spread(quadratic_form(own_mode, power_of(totals).data()), side,
                                      std::min(segments, fewest_segments_));
  if (most <= 0 || lost <= std::max(most_lost_share * most, 2 * chance)) return;
  warn(compose(
      "the mode of `shot` holds only {:.0f}% as much of this run's noise as the run's own "
      "strongest mode, which can read as squeezing. Do the pulses of both lie at the same place in "
      "the window? See `first-pulse`.",
      100 * (1 - lost / most)));
}

Calibration::Level Calibration::level_of(const ReferenceRun& run, const Warn& warn) const {
  Scatter scatter(2);
  run.blocks.for_each({0, run.full_blocks},
                      {ReferenceRun::matrix_names.begin(), ReferenceRun::matrix_names.end()},
                      [&](const Arrays& arrays, Index offset, bool is_used) {
                        if (is_used) scatter.add(variance(Matrices::in(arrays, "", offset)));
                      });
  Level level{variance(Matrices::in(run.totals)), scatter.errors_of_mean()};
  if (std::isnan(level.error[0])) {
    warn(
        compose("{} has fewer than two full blocks, so the errors of /squeezing are NaN. "
                "Correlate it with a smaller `block-segments`.",
                run.name));
  }
  return level;
}

BySign Calibration::variance(Matrices matrices) const {
  const double both =
      quadratic_form(mode_, matrices.auto_a) + quadratic_form(mode_, matrices.auto_b);
  const double cross = quadratic_form(mode_, matrices.cross);
  return {both + 2 * cross, both - 2 * cross};
}

BySign Calibration::ratio(BySign variance) const {
  for (std::size_t sign = 0; sign < 2; ++sign)
    variance[sign] =
        (variance[sign] - dark_.variance[sign]) / (shot_.variance[sign] - dark_.variance[sign]);
  return variance;
}

std::vector<double> Calibration::decibels(Matrices matrices) const {
  std::vector<double> values;
  for (const double r : ratio(variance(matrices)))
    values.push_back(r > 0 ? 10 * std::log10(r) : std::nan(""));
  return values;
}

Arrays Calibration::squeezing(Matrices totals, const Scatter& blocks) const {
  const BySign own = variance(totals);
  Arrays arrays{{"squeezing/mode", mode_}, {"squeezing/db", decibels(totals)}};
  for (std::size_t sign = 0; sign < 2; ++sign) {
    const double r = ratio(own)[sign];
    const double light = shot_.variance[sign] - dark_.variance[sign];
    const auto error_with = [&](double own_error) {
      return std::hypot(own_error, r * shot_.error[sign], (1 - r) * dark_.error[sign]) / light;
    };
    const double error = error_with(blocks.errors_of_mean()[sign]);
    const double slope = r > 0 ? 10 / std::numbers::ln10 / r : std::nan("");
    arrays["squeezing/db_stderr"].push_back(slope * error);
    arrays["squeezing/block_db_stderr"].push_back(slope * error_with(blocks.deviations()[sign]));
    arrays["squeezing/ratio"].push_back(r);
    arrays["squeezing/ratio_stderr"].push_back(error);
    arrays["squeezing/variance"].push_back(own[sign]);
    arrays["squeezing/shot_variance"].push_back(shot_.variance[sign]);
    arrays["squeezing/dark_variance"].push_back(dark_.variance[sign]);
  }
  return arrays;
}

}  // namespace halocorr
