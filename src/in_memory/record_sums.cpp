#include "src/in_memory/record_sums.hpp"

#include "runtime/interruption.hpp"
#include "src/correlate/block_series.hpp"

namespace halocorr::in_memory {

RecordSums::RecordSums(const CorrelationParameters& parameters, const Calibration* calibration,
                       Index length)
    : parameters_(parameters),
      calibration_(calibration),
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
  all_ += block_;
  if (!parameters_.rejects(block_.clipped())) kept_ += block_;

  const double time = parameters_.start_time_of(closed_);
  for (const auto& [name, values] : planes_of_block(parameters_, calibration_, block_, time)) {
    std::vector<double>& series = blocks_[name];
    // All at once, so that far too many blocks fail here and do not exhaust the machine.
    if (closed_ == 0) series.reserve(parameters_.blocks_in(length_) * values.size());
    series.insert(series.end(), values.begin(), values.end());
  }
  block_ = MomentSums(parameters_);
  ++closed_;
}

Arrays RecordSums::finish(const PairReader& ends) {
  if (block_.segments() > 0) close_block();
  Arrays arrays = kept_.means();
  BlockSeries series(parameters_, calibration_, StoredBlocks::in(blocks_, parameters_.cuts.period));
  series.extend_to(all_.segments() / parameters_.cuts.block_segments);
  series.add_to(arrays);
  if (parameters_.g2) arrays["g2_stderr"] = series.g2_error();
  arrays.merge(blocks_);
  if (lags_) {
    lags_->see({0, length_}, length_, ends);
    lags_->end_at(length_);
    arrays.merge(lags_->means(parameters_));
    const Index most = parameters_.lags.value_or(0);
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
