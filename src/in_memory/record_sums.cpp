#include "src/in_memory/record_sums.hpp"

#include "runtime/interruption.hpp"
#include "src/correlate/statistics.hpp"

namespace halocorr::in_memory {
namespace {

/// By the jackknife: the scatter of g2 with each of those blocks left out in turn.
std::vector<double> g2_error(const Arrays& arrays, const std::vector<Index>& blocks, Index period) {
  const std::vector<double>& g2 = arrays.at("blocks/g2");
  const std::vector<double>& auto_a = arrays.at("blocks/auto_a");
  const std::vector<double>& auto_b = arrays.at("blocks/auto_b");
  const Index square = period * period;
  // A block's mean of a[i]^2 b[m]^2, of a[i]^2 and of b[m]^2, for the entry i * period + m.
  const auto moments = [&](Index block, Index entry) {
    const double a = auto_a[block * square + entry / period * (period + 1)];
    const double b = auto_b[block * square + entry % period * (period + 1)];
    return std::array{a * b == 0 ? 0 : g2[block * square + entry] * a * b, a, b};
  };
  std::vector<std::array<double, 3>> totals(square);
  for (const Index block : blocks) {
    for (Index entry = 0; entry < square; ++entry)
      std::ranges::transform(totals[entry], moments(block, entry), totals[entry].begin(),
                             std::plus());
  }
  Scatter scatter(square);
  std::vector<double> without(square);
  for (const Index block : blocks) {
    for (Index entry = 0; entry < square; ++entry) {
      const auto [fourth, a, b] = moments(block, entry);
      const auto [all_fourth, all_a, all_b] = totals[entry];
      without[entry] = static_cast<double>(blocks.size() - 1) * (all_fourth - fourth) /
                       ((all_a - a) * (all_b - b));
    }
    scatter.add(without);
  }
  return scatter.jackknife_errors();
}

}  // namespace

RecordSums::RecordSums(const CorrelationParameters& parameters, Index length)
    : parameters_(parameters),
      length_(length),
      all_(parameters),
      kept_(parameters),
      block_(parameters) {
  if (parameters.lags) lags_.emplace(*parameters.lags, parameters.has_gaps());
  if (parameters.spectrum) spectrum_.emplace(*parameters.spectrum, parameters.captures);
}

void RecordSums::add(const RecordTile& tile, const std::vector<Bytes>& outputs) {
  const Segmentation& cuts = parameters_.cuts;
  const Range blocks = cuts.blocks_of(tile.units);
  const auto part = [&]<typename T>(TileSummer::Output output, Index block, Index size,
                                    T /*type*/) {
    return as_array<const T>(outputs[output]).subspan((block - blocks.begin) * size, size);
  };
  const Index second = SecondOrderLayout{cuts.period}.size();
  const Index pairs = parameters_.g2 ? pair_count(cuts.period) : 0;
  const bool resamples = parameters_.pulses().resamples();
  for (Index block = blocks.begin; block < blocks.end; ++block) {
    const Index segments =
        Range{block, block + 1}.scaled(cuts.block_segments).within(tile.segments).size();
    if (segments == 0) continue;
    const auto fourth = part(TileSummer::fourth_order, block, pairs * pairs, Limbs{});
    if (resamples) {
      block_.add_resampled(part(TileSummer::second_order, block, second, Limbs{}), fourth,
                           segments);
    } else {
      block_.add(part(TileSummer::second_order, block, second, std::int64_t{}), fourth, segments);
    }
    if (block_.segments() == cuts.block_segments) close_block();
  }
  if (lags_) lags_->add(as_array<const LagSums>(outputs[TileSummer::lag_sums]));
  if (!spectrum_) return;
  spectrum_->add(as_array<const BinSums>(outputs[TileSummer::bin_sums]));
  for (const Index dropped : as_array<const Index>(outputs[TileSummer::dropped_windows]))
    spectrum_->dropped() += dropped;
}

void RecordSums::close_block() {
  Interruption::poll();
  const Index size = parameters_.cuts.block_segments;
  const bool is_used = !parameters_.rejects(block_.clipped());
  all_ += block_;
  if (is_used) kept_ += block_;
  if (is_used && block_.segments() == size) used_.push_back(closed_);

  const auto [whole, fraction] = parameters_.pulses().pulse(closed_ * size, 0);
  Arrays own = block_.means();
  own.erase("g2_full");
  own["segments"] = {static_cast<double>(block_.segments())};
  own["clipped"] = {static_cast<double>(block_.clipped())};
  own["start_time"] = {(static_cast<double>(whole) + fraction * 0x1p-32) / parameters_.rate()};
  if (parameters_.reject_clipped) own["used"] = {is_used ? 1.0 : 0.0};
  for (const auto& [name, values] : own) {
    std::vector<double>& series = blocks_["blocks/" + name];
    // All at once, so that far too many blocks fail here and do not exhaust the machine.
    if (closed_ == 0) series.reserve(parameters_.blocks_in(length_) * values.size());
    series.insert(series.end(), values.begin(), values.end());
  }
  block_ = MomentSums(parameters_);
  ++closed_;
}

void RecordSums::add_errors(Arrays& arrays) const {
  const Index period = parameters_.cuts.period;
  Scatter scatter(period * period);
  AllanDeviation allan;
  for (const Index block : used_) {
    const auto cross =
        std::span(arrays.at("blocks/cross")).subspan(block * period * period, period * period);
    scatter.add(cross);
    double trace = 0;
    for (Index i = 0; i < period; ++i) trace += cross[i * (period + 1)];
    allan.add(trace);
  }
  arrays["cross_stderr"] = scatter.errors_of_mean();
  if (parameters_.g2) arrays["g2_stderr"] = g2_error(arrays, used_, period);
  const Index levels = AllanDeviation::levels_of(all_.segments() / parameters_.cuts.block_segments);
  for (Index level = 0; level < levels; ++level) {
    const auto blocks = static_cast<double>(Index{1} << level);
    arrays["allan/blocks"].push_back(blocks);
    arrays["allan/tau"].push_back(blocks * parameters_.block_seconds());
    arrays["allan/deviation"].push_back(allan.at(level));
  }
}

Arrays RecordSums::finish(const std::function<std::vector<SamplePair>(Range)>& ends) {
  if (block_.segments() > 0) close_block();
  Arrays arrays = kept_.means();
  arrays.merge(blocks_);
  add_errors(arrays);
  if (lags_) {
    const Index most = parameters_.lags.value_or(0);
    for (const Range end : {Range{0, most}, Range{std::max(most, length_ - most), length_}})
      lags_->see(end, channels_of(ends(end).data()));
    lags_->end_at(length_);
    arrays.merge(lags_->means(parameters_));
    for (Index lag = -most; lag <= most; ++lag)
      arrays["lags/lag"].push_back(static_cast<double>(lag));
  }
  if (spectrum_) {
    arrays.merge(spectrum_->densities(parameters_, length_));
    const Index length = parameters_.spectrum.value_or(0);
    std::vector<double>& frequencies = arrays["spectrum/frequency"];
    for (Index bin = 0; bin < WelchWindows{length}.bins(); ++bin)
      frequencies.push_back(static_cast<double>(bin) *
                            (parameters_.rate() / static_cast<double>(length)));
  }
  return arrays;
}

}  // namespace halocorr::in_memory
