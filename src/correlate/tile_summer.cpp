#include "src/correlate/tile_summer.hpp"

#include "kernels/common/arena.hpp"
#include "runtime/transfer.hpp"

namespace halocorr {
namespace {

constexpr std::array spread_pairs{SpreadPair::a_and_b, SpreadPair::a_and_one,
                                  SpreadPair::b_and_one};

/// The lowest and the highest level, as the kernels see a channel: unsigned samples are moved down.
std::array<int, 2> clip_levels_of(const ChannelView& channel,
                                  const CorrelationParameters& parameters) {
  const int half = size_of(channel.type) == 1 ? 128 : 32768;
  if (!parameters.clip_levels) return {-half, half - 1};
  const int zero =
      channel.type == SampleType::uint8 || channel.type == SampleType::uint16 ? half : 0;
  const auto [lowest, highest] = *parameters.clip_levels;
  return {static_cast<int>(lowest) - zero, static_cast<int>(highest) - zero};
}

}  // namespace

std::vector<SamplePair> pairs_in(const Channels& channels, Range places) {
  std::vector<SamplePair> pairs;
  for (Index t = places.begin; t < places.end; ++t)
    pairs.push_back({channel_sample(channels[0], t), channel_sample(channels[1], t)});
  return pairs;
}

struct TileSummer::Scratch {
  Bytes series;
  Bytes pairs;
  Bytes rearranged;  ///< The segments for the moments, and then the samples for the lags.
  Bytes clipped;     ///< A count for each block.
};

TileSummer::TileSummer(const CorrelationParameters& parameters, const RecordTiling& tiling,
                       Index length, bool is_stored_as_pairs)
    : parameters_(parameters),
      tiling_(tiling),
      spread_{parameters.captures, parameters.lags.value_or(0)},
      length_(length),
      is_stored_as_pairs_(is_stored_as_pairs) {}

void TileSummer::keep_within(Index memory_cap) {
  series_gpu_bytes_ = std::clamp(memory_cap / 16, Index{4} << 20, ample_series_bytes);
}

void TileSummer::prepare(Device device) {
  if (parameters_.lags) correlator_.emplace(device, *parameters_.lags, series_gpu_bytes_);
  if (parameters_.spectrum)
    estimator_.emplace(device, *parameters_.spectrum, parameters_.captures, series_gpu_bytes_);
}

std::vector<Index> TileSummer::output_bytes(Index units) const {
  const Index period = parameters_.cuts.period;
  const Index blocks = tiling_.most_blocks(units);
  const Index second_bytes = tiling_.pulses().resamples() ? sizeof(Limbs) : sizeof(std::int64_t);
  const Index lag_sets = parameters_.has_gaps() ? std::ssize(spread_pairs) : 1;
  return {
      blocks * SecondOrderLayout{period}.size() * second_bytes,
      parameters_.g2 ? blocks * pair_count(period) * pair_count(period) * Index{sizeof(Limbs)} : 0,
      parameters_.lags ? lag_sets * (*parameters_.lags + 2) * Index{sizeof(LagSums)} : 0,
      parameters_.spectrum ? WelchWindows{*parameters_.spectrum}.bins() * Index{sizeof(BinSums)}
                           : 0,
      tiling_.has_whole_blocks() ? Index{sizeof(Index)} : 0};
}

TileSummer::Scratch TileSummer::carve(Arena& arena, Device device, Index samples, Index segments,
                                      Index blocks) const {
  const Captures captures = parameters_.captures;
  Index rearranged = tiling_.pulses().resamples() || captures.any()
                         ? segments * parameters_.cuts.segment_samples()
                         : 0;
  if (parameters_.lags && parameters_.has_gaps()) {
    const Index gaps = captures.any() ? samples / captures.samples + 1 : 0;
    rearranged = std::max(rearranged, samples + gaps * spread_.gap);
  }
  constexpr Index pair_bytes = sizeof(SamplePair);
  return {arena.take_bytes(device == Device::gpu ? series_bytes(device) : 0),
          arena.take_bytes(is_stored_as_pairs_ ? 0 : samples * pair_bytes),
          arena.take_bytes(rearranged * pair_bytes),
          arena.take_bytes(tiling_.has_whole_blocks() ? blocks * Index{sizeof(std::int64_t)} : 0)};
}

Index TileSummer::scratch_bytes(Device device, Index units) const {
  Arena sizes;
  static_cast<void>(carve(sizes, device, tiling_.most_samples(units, length_),
                          tiling_.most_segments(units, length_), tiling_.most_blocks(units)));
  return sizes.used();
}

Index TileSummer::cpu_thread_bytes() const {
  return std::max(moments_thread_bytes(parameters_.cuts.period, parameters_.g2),
                  series_bytes(Device::cpu));
}

Index TileSummer::series_bytes(Device device) const {
  return std::max(
      parameters_.lags ? LagCorrelator::working_bytes(device, *parameters_.lags, series_gpu_bytes_)
                       : 0,
      parameters_.spectrum
          ? WelchEstimator::working_bytes(device, *parameters_.spectrum, series_gpu_bytes_)
          : 0);
}

ConstBytes TileSummer::constants() const {
  return tiling_.pulses().resamples() ? std::as_bytes(pulse_filter()) : ConstBytes();
}

SegmentTile TileSummer::levels_of(const Channels& channels) const {
  const auto [lowest_a, highest_a] = clip_levels_of(channels[0], parameters_);
  const auto [lowest_b, highest_b] = clip_levels_of(channels[1], parameters_);
  return {parameters_.cuts, {}, {}, highest_a, highest_b, lowest_a, lowest_b};
}

void TileSummer::sum(const Stream& stream, const RecordTile& tile, const Channels& channels,
                     const std::vector<Bytes>& outputs, Bytes scratch, ConstBytes constants) const {
  const Index blocks = ceil_div(std::max<Index>(0, tile.held_segments_end - tile.segments.begin),
                                parameters_.cuts.block_segments);
  Arena arena(scratch);
  const Scratch parts =
      carve(arena, stream.device(), tile.held.size(), tile.segments.size(), blocks);
  HeldSamples held{as_array<SamplePair>(parts.pairs), tile.held.begin};
  if (is_stored_as_pairs_) {
    held.samples = Samples(reinterpret_cast<const SamplePair*>(channels[0].data), tile.held.size());
  } else {
    pair_up(stream, channels[0], channels[1], as_array<SamplePair>(parts.pairs));
  }
  const SegmentTile levels = levels_of(channels);
  const std::vector<Range> rejected = rejected_samples(stream, tile, held, levels, parts);
  if (!tile.segments.empty()) sum_moments(stream, tile, held, levels, outputs, parts, constants);
  if (correlator_)
    sum_lags(stream, *correlator_, tile, held, rejected, as_array<LagSums>(outputs[lag_sums]),
             parts);
  if (!estimator_) return;
  const Index dropped = sum_spectra(stream, *estimator_, tile, held, rejected,
                                    as_array<BinSums>(outputs[bin_sums]), parts);
  if (tiling_.has_whole_blocks())
    stream.copy(outputs[dropped_windows], std::as_bytes(std::span(&dropped, 1)));
}

void TileSummer::sum_moments(const Stream& stream, const RecordTile& tile, HeldSamples held,
                             SegmentTile levels, const std::vector<Bytes>& outputs,
                             const Scratch& scratch, ConstBytes constants) const {
  const PulseTrain& pulses = tiling_.pulses();
  const Segmentation& cuts = parameters_.cuts;
  const auto fourth = as_array<Limbs>(outputs[fourth_order]);
  if (pulses.resamples()) {
    const auto differences =
        as_array<Difference>(scratch.rearranged).first(tile.segments.size() * cuts.period);
    resample_segments(stream, pulses, held, tile.segments,
                      reinterpret_cast<const double*>(constants.data()), differences);
    const auto second = as_array<Limbs>(outputs[second_order]);
    const SecondOrderLayout layout{cuts.period};
    sum_resampled_second_order(stream, {cuts, tile.units, differences}, second);
    count_clipped_samples(stream, pulses, held, tile.segments, levels,
                          &second[layout.clipped()].low,
                          layout.size() * Index{sizeof(Limbs) / sizeof(std::int64_t)});
    if (parameters_.g2)
      sum_resampled_fourth_moments(stream, {cuts, tile.units, differences}, fourth);
    return;
  }
  const Index count = tile.segments.size() * cuts.segment_samples();
  levels.units = tile.units;
  if (parameters_.captures.any()) {
    gather_segments(stream, pulses, held, tile.segments, as_array<SamplePair>(scratch.rearranged));
    levels.samples = as_array<SamplePair>(scratch.rearranged).first(count);
  } else {
    levels.samples =
        held.samples.subspan(pulses.samples_of(tile.segments).begin - held.first, count);
  }
  sum_second_order(stream, levels, as_array<std::int64_t>(outputs[second_order]));
  if (parameters_.g2) sum_fourth_moments(stream, levels, fourth);
}

std::vector<Range> TileSummer::rejected_samples(const Stream& stream, const RecordTile& tile,
                                                HeldSamples held, const SegmentTile& levels,
                                                const Scratch& scratch) const {
  std::vector<Range> rejected;
  if (scratch.clipped.empty()) return rejected;
  const PulseTrain& pulses = tiling_.pulses();
  const Range segments{tile.segments.begin, tile.held_segments_end};
  const auto on_device = as_array<std::int64_t>(scratch.clipped);
  stream.clear(scratch.clipped);
  count_clipped_samples(stream, pulses, held, segments, levels, on_device.data(), 1);
  const std::vector counts = download(stream, on_device.data(), std::ssize(on_device));
  for (Index block = 0; block < std::ssize(counts); ++block) {
    if (!parameters_.rejects(counts[block])) continue;
    const Range own = segments.piece(block, parameters_.cuts.block_segments);
    const Range samples{pulses.border_before(own.begin), pulses.border_before(own.end)};
    if (rejected.empty() || rejected.back().end != samples.begin) rejected.push_back(samples);
    rejected.back().end = samples.end;
  }
  return rejected;
}

void TileSummer::sum_lags(const Stream& stream, const LagCorrelator& correlator,
                          const RecordTile& tile, HeldSamples held,
                          const std::vector<Range>& rejected, std::span<LagSums> out,
                          const Scratch& scratch) const {
  const Range needed = Halo{0, spread_.gap}.around(tile.own).within(tile.held);
  const HeldSamples from_own{held.samples.subspan(needed.begin - held.first, needed.size()),
                             needed.begin};
  if (!parameters_.has_gaps())
    return correlator.sum(stream, from_own.samples, tile.own.size(), out, scratch.series);

  const auto places_of = [&](Range samples) {
    return Range{spread_.place_of(samples.begin), spread_.place_of(samples.end)}.shifted(
        -spread_.place_of(needed.begin));
  };
  const auto spread = as_array<SamplePair>(scratch.rearranged).first(places_of(needed).end);
  const Index set = spread_.gap + 2;
  for (Index i = 0; i < std::ssize(spread_pairs); ++i) {
    spread_samples(stream, spread_, from_own, spread_pairs.at(i), spread);
    for (const Range samples : rejected) {
      const Range places = places_of(samples.within(needed));
      if (!places.empty())
        stream.clear(std::as_writable_bytes(spread.subspan(places.begin, places.size())));
    }
    correlator.sum(stream, spread, places_of(tile.own).end, out.subspan(i * set, set),
                   scratch.series);
  }
}

Index TileSummer::sum_spectra(const Stream& stream, const WelchEstimator& estimator,
                              const RecordTile& tile, HeldSamples held,
                              const std::vector<Range>& rejected, std::span<BinSums> out,
                              const Scratch& scratch) const {
  const WelchWindows shape{parameters_.spectrum.value_or(0), parameters_.captures};
  const Range own =
      Range{shape.started_before(tile.own.begin), shape.started_before(tile.own.end)}.within(
          {0, shape.count_in(held.end())});
  Index dropped = own.size();
  const auto add = [&](Range between) {
    const Range windows = between.within(own);
    if (windows.empty()) return;
    estimator.add(stream, held.samples.subspan(shape.start_of(windows.begin) - held.first), windows,
                  out, scratch.series);
    dropped -= windows.size();
  };
  stream.clear(std::as_writable_bytes(out));
  Index next = own.begin;
  for (const Range samples : rejected) {
    add({next, shape.count_in(samples.begin)});
    next = shape.started_before(samples.end);
  }
  add({next, own.end});
  return dropped;
}

}  // namespace halocorr
