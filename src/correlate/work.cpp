#include "src/correlate/work.hpp"

#include <ranges>

namespace halocorr {

CorrelateWork::CorrelateWork(const CorrelationParameters& parameters, RecordInput& input,
                             PeriodWatch* watch, double flush_seconds, std::function<void()> flush)
    : parameters_(parameters),
      input_(input),
      live_(input.facts().live),
      planned_length_(input.length()),
      tiling_(parameters, live_),
      summer_(parameters, tiling_, planned_length_, input.is_stored_as_pairs()),
      watch_(watch),
      flush_seconds_(flush_seconds),
      flush_(std::move(flush)),
      moments_(parameters) {
  if (parameters.lags) lags_.emplace(*parameters.lags, parameters.has_gaps());
  if (parameters.spectrum) spectrum_.emplace(*parameters.spectrum, parameters.captures);
}

void CorrelateWork::start(Device device, Blocks& blocks) {
  summer_.prepare(device);
  blocks_ = &blocks;
}

void CorrelateWork::add_up(Reduction& reduction) {
  for (const std::span<Int128> values : accumulators()) reduction.add_up(values);
  summed_length_ = input_.length();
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
  if (parameters_.reject_clipped) {
    parts.push_back(blocks_->rejected().values());
    if (spectrum_) parts.emplace_back(&spectrum_->dropped(), 1);
  }
  return parts;
}

MomentSums CorrelateWork::kept_moments() const {
  MomentSums kept = moments_;
  kept -= blocks_->left_out();
  return kept;
}

Arrays CorrelateWork::totals() {
  Arrays arrays = kept_moments().means();
  if (lags_) {
    if (live_) lags_->end_at(summed_length_);
    arrays.merge(lags_->means(parameters_));
  }
  if (spectrum_) {
    const Index reach = summed_length_ + parameters_.spectrum.value_or(1) - 1;
    arrays.merge(spectrum_->densities(parameters_, std::min(reach, input_.length())));
  }
  return arrays;
}

TileTraits CorrelateWork::traits() const {
  const Index unit_samples =
      tiling_.most_segments(1, RecordInput::endless) * parameters_.cuts.segment_samples();
  return {.halo_units = tiling_.halo_units() + input_.samples_read_together() / unit_samples,
          .reads_plainly = input_.working_bytes(1, 1) == 0,
          .least_piece_bytes = input_.reads_in_pieces() ? Index{sizeof(std::int16_t)} : 0};
}

Index CorrelateWork::amount(Range units) const {
  // The samples before the first pulse count too, even where they are not read.
  const Range own = tile_of(units).own;
  return units.begin == 0 && !units.empty() ? own.end : own.size();
}

Footprint CorrelateWork::footprint(Device device, Index units) const {
  return {input_.buffer_bytes(tiling_.most_samples(units, planned_length_)),
          summer_.output_bytes(units), summer_.scratch_bytes(device, units)};
}

Index CorrelateWork::own_bytes(Device device, Index units, int threads) const {
  const Index per_thread = device == Device::cpu ? summer_.cpu_thread_bytes() : 0;
  const Index totals = (12 * parameters_.lags.value_or(0) + 4 * parameters_.spectrum.value_or(0)) *
                       Index{sizeof(Int128)};
  // A live stream keeps only the end of one tile for the next.
  return input_.working_bytes(tiling_.most_samples(live_ ? 1 : units, planned_length_), threads) +
         threads * per_thread + Blocks::bytes(parameters_) + totals;
}

Jobs CorrelateWork::read(const Tile& tile) {
  // Here, because this is called even while nothing arrives.
  if (live_ && since_flush_.seconds() >= flush_seconds_) {
    flush_();
    since_flush_.lap();
  }
  return input_.read(tile_of(tile.units).held, tile.inputs);
}

std::vector<InputPiece> CorrelateWork::pieces(const Tile& tile, Index most_bytes) const {
  return input_.pieces(tile_of(tile.units).held, most_bytes);
}

Arrival CorrelateWork::arrived(const Tile& tile) {
  if (!live_) return {tile.units};
  const Index reached = input_.finish_read();
  const bool has_the_end = reached == input_.length();
  const auto has_come = [&](Index unit) { return tile_of({unit, unit + 1}).held.end <= reached; };
  const auto offered = std::views::iota(tile.units.begin, tile.units.end);
  const Index end = has_the_end ? units() : *std::ranges::partition_point(offered, has_come);
  const Range whole = tile.units.within({0, end});
  input_.keep_from(tile_of({whole.end, whole.end + 1}).held.begin);
  return {whole, has_the_end && whole.end >= end};
}

void CorrelateWork::compute(const Stream& stream, const Tile& tile) const {
  const RecordTile own = tile_of(tile.units);
  summer_.sum(stream, own, input_.view(own.held, tile.inputs), tile.outputs, tile.scratch,
              tile.constants);
}

void CorrelateWork::add_to_blocks(const RecordTile& own, const std::vector<Bytes>& outputs) {
  const Segmentation& cuts = parameters_.cuts;
  const Index second_size = SecondOrderLayout{cuts.period}.size();
  const Index fourth_size = parameters_.g2 ? pair_count(cuts.period) * pair_count(cuts.period) : 0;
  const Range blocks = cuts.blocks_of(own.units);
  for (Index i = 0; i < blocks.size(); ++i) {
    const Index block = blocks.begin + i;
    const Range segments = Range{block, block + 1}.scaled(cuts.block_segments).within(own.segments);
    if (segments.empty()) continue;
    const Bytes second = outputs[TileSummer::second_order];
    const auto fourth = as_array<const Limbs>(outputs[TileSummer::fourth_order])
                            .subspan(i * fourth_size, fourth_size);
    MomentSums part(parameters_);
    if (tiling_.pulses().resamples()) {
      part.add_resampled(as_array<const Limbs>(second).subspan(i * second_size, second_size),
                         fourth, segments.size());
    } else {
      part.add(as_array<const std::int64_t>(second).subspan(i * second_size, second_size), fourth,
               segments.size());
    }
    moments_ += part;
    blocks_->add(block, part, input_.arrival_time(tiling_.pulses().samples_of(segments).begin));
  }
}

void CorrelateWork::retire(const Tile& tile) {
  const RecordTile own = tile_of(tile.units);
  const PairReader read = [&](Range samples) {
    // A tile that was relayed to the GPU has left no samples on the host.
    if (tile.inputs.empty()) return read_pairs(input_, samples);
    return pairs_in(input_.view(own.held, tile.inputs), samples.shifted(-own.held.begin));
  };
  add_to_blocks(own, tile.outputs);
  if (lags_) {
    lags_->add(as_array<const LagSums>(tile.outputs[TileSummer::lag_sums]));
    lags_->see(own.own, own.held.end, read);
  }
  if (spectrum_) {
    spectrum_->add(as_array<const BinSums>(tile.outputs[TileSummer::bin_sums]));
    if (tiling_.has_whole_blocks())
      spectrum_->dropped() += as_array<const Index>(tile.outputs[TileSummer::dropped_windows])[0];
  }
  if (watch_ != nullptr) watch_->see(own, read);
  summed_length_ = own.own.end;
}

}  // namespace halocorr
