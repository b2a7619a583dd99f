#include "src/correlate/work.hpp"

namespace halocorr {
namespace {

template <typename T>
std::span<T> as_array(Bytes bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

int full_scale(const ChannelView& channel) { return size_of(channel.type) == 1 ? 127 : 32767; }

}  // namespace

CorrelateWork::CorrelateWork(const CorrelationParameters& parameters, RecordInput& input,
                             double checkpoint_seconds)
    : parameters_(parameters),
      cuts_(parameters.cuts),
      input_(input),
      live_(input.facts().live),
      planned_length_(input.length()),
      halo_(std::max(parameters.lags.value_or(0), parameters.spectrum.value_or(1) - 1)),
      checkpoint_seconds_(checkpoint_seconds),
      moments_(parameters) {
  if (parameters.lags) lags_.emplace(*parameters.lags);
  if (parameters.spectrum) spectrum_.emplace(*parameters.spectrum);
}

void CorrelateWork::start(Device device, Blocks& blocks) {
  if (parameters_.lags) correlator_.emplace(device, *parameters_.lags);
  if (parameters_.spectrum) estimator_.emplace(device, *parameters_.spectrum);
  blocks_ = &blocks;
}

void CorrelateWork::add_up(Reduction& reduction) {
  for (const std::span<Int128> values : accumulators()) reduction.add_up(values);
}

std::vector<Int128> CorrelateWork::checkpoint() {
  std::vector<Int128> sums;
  for (const std::span<Int128> values : accumulators())
    sums.insert(sums.end(), values.begin(), values.end());
  blocks_->checkpoint(sums);
  return sums;
}

void CorrelateWork::restore(std::span<const Int128> sums) {
  for (const std::span<Int128> values : accumulators()) sums = add_front(values, sums);
  blocks_->restore(sums);
}

std::vector<std::span<Int128>> CorrelateWork::accumulators() {
  std::vector parts{moments_.values()};
  if (lags_) {
    lags_->end_at(input_.length());
    parts.push_back(lags_->values());
  }
  if (spectrum_) parts.push_back(spectrum_->values());
  return parts;
}

Arrays CorrelateWork::totals() const {
  Arrays arrays = moments_.means();
  if (lags_) arrays.merge(lags_->means(parameters_));
  if (spectrum_) arrays.merge(spectrum_->densities(parameters_, input_.length()));
  return arrays;
}

Footprint CorrelateWork::footprint(Device device, Index units) const {
  const Index samples = most_samples(units);
  const Index blocks = ceil_div(units - 1, cuts_.units_per_block()) + 1;
  const Index paired = input_.is_stored_as_pairs() ? 0 : samples * Index{sizeof(SamplePair)};
  return {
      input_.buffer_bytes(samples),
      {blocks * SecondOrderLayout{cuts_.period}.size() * Index{sizeof(std::int64_t)},
       blocks * fourth_size() * Index{sizeof(Limbs)},
       parameters_.lags ? (*parameters_.lags + 2) * Index{sizeof(LagSums)} : 0,
       parameters_.spectrum ? WelchWindows{*parameters_.spectrum}.bins() * Index{sizeof(BinSums)}
                            : 0},
      paired + (device == Device::gpu ? series_bytes(device) : 0)};
}

Index CorrelateWork::own_bytes(Device device, Index units, int threads) const {
  const Index per_thread =
      device == Device::cpu
          ? std::max(moments_thread_bytes(cuts_.period, parameters_.g2), series_bytes(device))
          : 0;
  const Index totals = (12 * parameters_.lags.value_or(0) + 4 * parameters_.spectrum.value_or(0)) *
                       Index{sizeof(Int128)};
  // A live stream keeps only the end of one tile for the next.
  return input_.working_bytes(most_samples(live_ ? 1 : units), threads) + threads * per_thread +
         Blocks::bytes(parameters_) + totals;
}

Jobs CorrelateWork::read(const Tile& tile) {
  // Here, because this is called even while nothing arrives.
  if (live_ && since_checkpoint_.seconds() >= checkpoint_seconds_) {
    blocks_->flush();
    since_checkpoint_.lap();
  }
  return input_.read(held_samples(tile.units), tile.inputs);
}

Arrival CorrelateWork::arrived(const Tile& tile) {
  if (!live_) return {tile.units};
  const Index reached = input_.finish_read();
  const bool has_the_end = reached == input_.length();
  const Index end =
      has_the_end ? cuts_.units_in(input_.length())
                  : cuts_.unit_of(std::max<Index>(0, reached - halo_) / cuts_.segment_samples());
  const Range units = tile.units.within({0, end});
  input_.keep_from(cuts_.samples_of(units).end);
  return {units, has_the_end && units.end == end};
}

void CorrelateWork::compute(const Stream& stream, const Tile& tile) const {
  const Range own = own_samples(tile.units);
  const Index held = held_samples(tile.units).size();
  const auto [a, b] = input_.view(held, tile.inputs);
  const Bytes series_scratch =
      tile.scratch.first(stream.device() == Device::gpu ? series_bytes(Device::gpu) : 0);
  const bool as_stored = input_.is_stored_as_pairs();
  const auto samples =
      as_array<SamplePair>(as_stored ? tile.inputs[0] : tile.scratch.subspan(series_scratch.size()))
          .first(held);
  if (!as_stored) pair_up(stream, a, b, samples);

  const SegmentTile segments{cuts_, tile.units, samples.first(own.size()), full_scale(a),
                             full_scale(b)};
  sum_second_order(stream, segments, as_array<std::int64_t>(tile.outputs[second_order]));
  if (parameters_.g2)
    sum_fourth_moments(stream, segments, as_array<Limbs>(tile.outputs[fourth_order]));
  if (correlator_) {
    correlator_->sum(stream, samples, own.size(), as_array<LagSums>(tile.outputs[lag_sums]),
                     series_scratch);
  }
  if (estimator_ && parameters_.spectrum) {
    // A window belongs to the tile in which it starts.
    const WelchWindows shape{*parameters_.spectrum};
    const Range windows =
        Range{ceil_div(own.begin, shape.step()), ceil_div(own.end, shape.step())}.within(
            {0, shape.count_in(own.begin + held)});
    estimator_->sum(stream,
                    samples.subspan(std::min(windows.begin * shape.step() - own.begin, held)),
                    windows, as_array<BinSums>(tile.outputs[bin_sums]), series_scratch);
  }
}

void CorrelateWork::retire(const Tile& tile) {
  const Range own = own_samples(tile.units);
  const Range segments{own.begin / cuts_.segment_samples(), own.end / cuts_.segment_samples()};
  const Range blocks = cuts_.blocks_of(tile.units);
  const Index second_size = SecondOrderLayout{cuts_.period}.size();
  for (Index i = 0; i < blocks.size(); ++i) {
    const Index block = blocks.begin + i;
    const Range part = Range{block, block + 1}.scaled(cuts_.block_segments).within(segments);
    if (part.empty()) continue;
    const auto second = as_array<const std::int64_t>(tile.outputs[second_order])
                            .subspan(i * second_size, second_size);
    const auto fourth =
        as_array<const Limbs>(tile.outputs[fourth_order]).subspan(i * fourth_size(), fourth_size());
    moments_.add(second, fourth, part.size());
    blocks_->add(block, second, fourth, part.size(),
                 input_.arrival_time(part.begin * cuts_.segment_samples()));
  }
  if (lags_) {
    lags_->add(as_array<const LagSums>(tile.outputs[lag_sums]));
    lags_->see(own, input_.view(held_samples(tile.units).size(), tile.inputs));
  }
  if (spectrum_) spectrum_->add(as_array<const BinSums>(tile.outputs[bin_sums]));
}

Index CorrelateWork::unit_samples() const {
  return std::min(cuts_.block_segments, Segmentation::longest_unit) * cuts_.segment_samples();
}

Index CorrelateWork::most_samples(Index units) const {
  return std::min(units * unit_samples() + halo_, planned_length_);
}

Range CorrelateWork::own_samples(Range units) const {
  return cuts_.samples_of(units).within({0, input_.length()});
}

Range CorrelateWork::held_samples(Range units) const {
  return Halo{0, halo_}.around(cuts_.samples_of(units)).within({0, input_.length()});
}

Index CorrelateWork::fourth_size() const {
  return parameters_.g2 ? pair_count(cuts_.period) * pair_count(cuts_.period) : 0;
}

Index CorrelateWork::series_bytes(Device device) const {
  return std::max(
      parameters_.lags ? LagCorrelator::working_bytes(device, *parameters_.lags) : 0,
      parameters_.spectrum ? WelchEstimator::working_bytes(device, *parameters_.spectrum) : 0);
}

}  // namespace halocorr
