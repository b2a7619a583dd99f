#pragma once

#include <vector>

#include "kernels/correlation/cutting.hpp"
#include "src/correlate/tiling.hpp"

namespace halocorr {

class Arena;

using Channels = std::array<ChannelView, 2>;

/// The samples at `places` of two channels that are in host memory.
std::vector<SamplePair> pairs_in(const Channels& channels, Range places);

template <typename T>
std::span<T> as_array(Bytes bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// Runs the kernels that the parameters call for on one tile of a record.
class TileSummer {
 public:
  /// The outputs of a tile.
  enum Output : std::uint8_t {
    second_order,  ///< For each block. They are `Limbs` if the pulses are resampled.
    fourth_order,  ///< For each block.
    lag_sums,      ///< One set, or with gaps one for each `SpreadPair`.
    bin_sums,
    dropped_windows,  ///< How many touch a rejected block.
  };

  /// `length` is the most that the record can have.
  TileSummer(const CorrelationParameters& parameters, const RecordTiling& tiling, Index length,
             bool is_stored_as_pairs);

  /// Before anything is sized.
  void keep_within(Index memory_cap);

  /// Before the first tile.
  void prepare(Device device);

  [[nodiscard]] std::vector<Index> output_bytes(Index units) const;
  [[nodiscard]] Index scratch_bytes(Device device, Index units) const;
  [[nodiscard]] Index cpu_thread_bytes() const;

  /// Host memory, of which `sum` needs a copy on its device.
  [[nodiscard]] ConstBytes constants() const;

  /// `channels` start at the first sample that the tile holds. Any number of threads may call this.
  void sum(const Stream& stream, const RecordTile& tile, const Channels& channels,
           const std::vector<Bytes>& outputs, Bytes scratch, ConstBytes constants) const;

 private:
  struct Scratch;

  [[nodiscard]] Scratch carve(Arena& arena, Device device, Index samples, Index segments,
                              Index blocks) const;
  [[nodiscard]] Index series_bytes(Device device) const;
  [[nodiscard]] SegmentTile levels_of(const Channels& channels) const;

  void sum_moments(const Stream& stream, const RecordTile& tile, HeldSamples held,
                   SegmentTile levels, const std::vector<Bytes>& outputs, const Scratch& scratch,
                   ConstBytes constants) const;

  /// The samples of the rejected blocks that the tile holds, in order. It waits for the stream.
  [[nodiscard]] std::vector<Range> rejected_samples(const Stream& stream, const RecordTile& tile,
                                                    HeldSamples held, const SegmentTile& levels,
                                                    const Scratch& scratch) const;

  void sum_lags(const Stream& stream, const LagCorrelator& correlator, const RecordTile& tile,
                HeldSamples held, const std::vector<Range>& rejected, std::span<LagSums> out,
                const Scratch& scratch) const;

  /// Returns how many windows it left out.
  Index sum_spectra(const Stream& stream, const WelchEstimator& estimator, const RecordTile& tile,
                    HeldSamples held, const std::vector<Range>& rejected, std::span<BinSums> out,
                    const Scratch& scratch) const;

  const CorrelationParameters& parameters_;
  const RecordTiling& tiling_;
  SpreadRecord spread_;
  Index length_;
  bool is_stored_as_pairs_;
  Index series_gpu_bytes_ = ample_series_bytes;
  std::optional<LagCorrelator> correlator_;
  std::optional<WelchEstimator> estimator_;
};

}  // namespace halocorr
