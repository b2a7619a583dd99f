#include "src/correlate/block_series.hpp"

#include <cmath>
#include <utility>

namespace halocorr {

Arrays planes_of_block(const CorrelationParameters& parameters, const Calibration* calibration,
                       const MomentSums& sums, double start_time) {
  Arrays arrays;
  for (auto& [name, values] : sums.means()) {
    if (name != "g2_full") arrays["blocks/" + name] = std::move(values);
  }
  arrays["blocks/segments"] = {static_cast<double>(sums.segments())};
  arrays["blocks/clipped"] = {static_cast<double>(sums.clipped())};
  arrays["blocks/start_time"] = {start_time};
  if (parameters.reject_clipped)
    arrays["blocks/used"] = {parameters.rejects(sums.clipped()) ? 0.0 : 1.0};
  if (calibration != nullptr)
    arrays["squeezing/block_db"] = calibration->decibels(Matrices::in(arrays, "blocks/"));
  return arrays;
}

BlockSeries::BlockSeries(const CorrelationParameters& parameters, const Calibration* calibration,
                         StoredBlocks blocks)
    : parameters_(parameters),
      calibration_(calibration),
      blocks_(std::move(blocks)),
      cross_(parameters.cuts.period * parameters.cuts.period),
      allan_(calibration != nullptr ? 2 : 1),
      histories_(allan_.size()) {}

void BlockSeries::extend_to(Index count) {
  const Index period = parameters_.cuts.period;
  std::vector<std::string> names{"cross"};
  if (calibration_ != nullptr) names.insert(names.end(), {"auto_a", "auto_b"});
  blocks_.for_each(
      {std::exchange(seen_, count), count}, names,
      [&](const Arrays& arrays, Index offset, bool is_used) {
        if (!is_used) {
          for (std::vector<double>& history : histories_) history.push_back(std::nan(""));
          return;
        }
        const std::span cross = std::span(arrays.at("cross")).subspan(offset, period * period);
        cross_.add(cross);
        BySign terms{};
        if (calibration_ != nullptr) {
          const BySign variance = calibration_->variance(Matrices::in(arrays, "", offset));
          variances_.add(variance);
          terms = calibration_->ratio(variance);
        } else {
          terms[0] = trace_of(cross, period);
        }
        for (std::size_t i = 0; i < allan_.size(); ++i) {
          allan_[i].add(terms.at(i));
          histories_[i].push_back(terms.at(i));
        }
      });
}

void BlockSeries::add_to(Arrays& totals) const {
  totals["cross_stderr"] = cross_.errors_of_mean();
  if (calibration_ != nullptr)
    totals.merge(calibration_->squeezing(Matrices::in(totals), variances_));
  for (Index level = 0; level < AllanDeviation::levels_of(seen_); ++level) {
    const auto blocks = static_cast<double>(Index{1} << level);
    totals["allan/blocks"].push_back(blocks);
    totals["allan/tau"].push_back(blocks * parameters_.block_seconds());
    for (const AllanDeviation& series : allan_)
      totals["allan/deviation"].push_back(series.at(level));
  }
}

std::vector<double> BlockSeries::g2_error() const {
  const Index period = parameters_.cuts.period;
  using Moments = std::vector<std::array<double, 3>>;
  // Visits each block's mean of a[i]^2 b[m]^2, of a[i]^2 and of b[m]^2, at i * period + m.
  const auto for_each_used = [&](const std::function<void(const Moments&)>& visit) {
    Moments moments(period * period);
    blocks_.for_each({0, seen_}, {"g2", "auto_a", "auto_b"},
                     [&](const Arrays& arrays, Index offset, bool is_used) {
                       if (!is_used) return;
                       const auto [g2, auto_a, auto_b] =
                           std::array{&arrays.at("g2")[offset], &arrays.at("auto_a")[offset],
                                      &arrays.at("auto_b")[offset]};
                       for (Index entry = 0; entry < period * period; ++entry) {
                         const double a = auto_a[entry / period * (period + 1)];
                         const double b = auto_b[entry % period * (period + 1)];
                         moments[entry] = {a * b == 0 ? 0 : g2[entry] * a * b, a, b};
                       }
                       visit(moments);
                     });
  };
  Moments totals(period * period);
  double count = 0;
  for_each_used([&](const Moments& own) {
    ++count;
    for (std::size_t entry = 0; entry < own.size(); ++entry)
      std::ranges::transform(totals[entry], own[entry], totals[entry].begin(), std::plus());
  });
  Scatter scatter(period * period);
  std::vector<double> without(period * period);
  for_each_used([&](const Moments& own) {
    for (std::size_t entry = 0; entry < own.size(); ++entry) {
      const auto [fourth, a, b] = own[entry];
      const auto [all_fourth, all_a, all_b] = totals[entry];
      without[entry] = (count - 1) * (all_fourth - fourth) / ((all_a - a) * (all_b - b));
    }
    scatter.add(without);
  });
  return scatter.jackknife_errors();
}

}  // namespace halocorr
