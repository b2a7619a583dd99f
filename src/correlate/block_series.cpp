#include "src/correlate/block_series.hpp"

#include <cmath>

namespace halocorr {

BlockSeries::BlockSeries(const CorrelationParameters& parameters, const Calibration* calibration,
                         const CorrelationResult& result)
    : parameters_(parameters),
      calibration_(calibration),
      result_(result),
      cross_(parameters.cuts.period * parameters.cuts.period),
      allan_(calibration != nullptr ? 2 : 1),
      histories_(allan_.size()) {}

void BlockSeries::for_each_block(Range blocks, std::vector<std::string> names,
                                 const Visitor& visit) const {
  const Index size = parameters_.cuts.period * parameters_.cuts.period;
  const Index step = ceil_div(CorrelationResult::values_at_once, size);
  if (parameters_.reject_clipped) names.emplace_back("used");
  for (Index piece = 0; piece < ceil_div(blocks.size(), step); ++piece) {
    const Range some = blocks.piece(piece, step);
    Arrays stored;
    for (const std::string& name : names)
      stored[name] = result_.read_blocks("blocks/" + name, some);
    for (Index i = 0; i < some.size(); ++i)
      visit(stored, i * size, !parameters_.reject_clipped || stored["used"][i] != 0);
  }
}

void BlockSeries::extend_to(Index count) {
  const Index period = parameters_.cuts.period;
  std::vector<std::string> names{"cross"};
  if (calibration_ != nullptr) names.insert(names.end(), {"auto_a", "auto_b"});
  for_each_block(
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
          for (Index i = 0; i < period; ++i) terms[0] += cross[i * (period + 1)];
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
    for_each_block({0, seen_}, {"g2", "auto_a", "auto_b"},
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
