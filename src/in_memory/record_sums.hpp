#pragma once

#include "src/correlate/calibration.hpp"
#include "src/in_memory/channels.hpp"

namespace halocorr::in_memory {

/// The sums of a record's tiles, and the datasets that follow from them.
class RecordSums {
 public:
  /// `calibration` may be null.
  RecordSums(const CorrelationParameters& parameters, const Calibration* calibration, Index length);

  /// Tiles come in order. `outputs` are those of `TileSummer::sum`, on the host.
  void add(const RecordTile& tile, const std::vector<Bytes>& outputs);

  /// After the last tile. `ends` gives samples at the record's two ends, which lags need.
  Arrays finish(const PairReader& ends);

  /// Of all segments, and of those in the blocks that were not rejected.
  [[nodiscard]] const MomentSums& all() const { return all_; }
  [[nodiscard]] const MomentSums& kept() const { return kept_; }

 private:
  void close_block();

  const CorrelationParameters& parameters_;
  const Calibration* calibration_;
  Index length_;
  MomentSums all_;
  MomentSums kept_;
  MomentSums block_;  ///< The one that is still open.
  Index closed_ = 0;
  Arrays blocks_;
  std::optional<LagTotals> lags_;
  std::optional<SpectrumTotals> spectrum_;
};

}  // namespace halocorr::in_memory
