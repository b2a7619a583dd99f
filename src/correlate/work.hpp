#pragma once

#include "decomposition/tile_work.hpp"
#include "src/correlate/blocks.hpp"
#include "src/correlate/record_input.hpp"
#include "src/correlate/repetition.hpp"

namespace halocorr {

/// The tiles of a record, and the sums of those that are done.
class CorrelateWork final : public TileWork {
 public:
  /// `watch` may be null. A live stream calls `flush` at that interval, between tiles.
  CorrelateWork(const CorrelationParameters& parameters, RecordInput& input, PeriodWatch* watch,
                double flush_seconds, std::function<void()> flush);

  [[nodiscard]] Index units() const { return tiling_.units_in(input_.length()); }

  /// Before the tiles are planned.
  void keep_within(Index memory_cap) { summer_.keep_within(memory_cap); }

  /// Before the first tile.
  void start(Device device, Blocks& blocks);

  /// Collective, after the blocks are finished. The sums of all ranks become this one's.
  void add_up(Reduction& reduction);

  /// Of all segments so far.
  [[nodiscard]] const MomentSums& moments() const { return moments_; }

  /// Of those in whole blocks that were not rejected.
  [[nodiscard]] MomentSums kept_moments() const;

  /// The means, lags and spectra: after `add_up` of the whole record, and else of a stream so far.
  [[nodiscard]] Arrays totals();

  [[nodiscard]] TileTraits traits() const override;
  [[nodiscard]] Index amount(Range units) const override;
  [[nodiscard]] Footprint footprint(Device device, Index units) const override;
  [[nodiscard]] ConstBytes constants() const override { return summer_.constants(); }
  [[nodiscard]] Index own_bytes(Device device, Index units, int threads) const override;
  void economise(Observer& /*observer*/) override { input_.drop_caches(); }
  Jobs read(const Tile& tile) override;
  [[nodiscard]] std::vector<InputPiece> pieces(const Tile& tile, Index most_bytes) const override;
  Arrival arrived(const Tile& tile) override;
  void compute(const Stream& stream, const Tile& tile) const override;
  void retire(const Tile& tile) override;
  std::vector<Int128> checkpoint() override;
  void restore(std::span<const Int128> sums) override;

 private:
  [[nodiscard]] RecordTile tile_of(Range units) const {
    return tiling_.tile(units, input_.length());
  }

  /// The sums of the whole record, so far.
  std::vector<std::span<Int128>> accumulators();

  void add_to_blocks(const RecordTile& own, const std::vector<Bytes>& outputs);

  const CorrelationParameters& parameters_;
  RecordInput& input_;
  bool live_;
  Index planned_length_;  ///< A stream's end must not change the sizes of buffers in flight.
  RecordTiling tiling_;
  TileSummer summer_;
  PeriodWatch* watch_;
  double flush_seconds_;
  std::function<void()> flush_;
  Stopwatch since_flush_;
  Blocks* blocks_ = nullptr;
  MomentSums moments_;
  std::optional<LagTotals> lags_;
  std::optional<SpectrumTotals> spectrum_;
  Index summed_length_ = 0;  ///< Where the samples that have been summed end.
};

}  // namespace halocorr
