#pragma once

#include "src/correlate/calibration.hpp"

namespace halocorr {

/// A whole block's planes, under the names of their datasets. `calibration` may be null.
Arrays planes_of_block(const CorrelationParameters& parameters, const Calibration* calibration,
                       const MomentSums& sums, double start_time);

/// What the full blocks that are used say together: the standard errors, and the Allan deviation.
/// It reads the blocks back in order, so its bits do not depend on the ranks that wrote them.
class BlockSeries {
 public:
  /// `calibration` may be null.
  BlockSeries(const CorrelationParameters& parameters, const Calibration* calibration,
              StoredBlocks blocks);

  /// Takes in those of the first `count` blocks that it has not seen.
  void extend_to(Index count);

  /// Adds all that follows from the blocks to the record's `totals`, apart from the error of g2.
  void add_to(Arrays& totals) const;

  /// By the jackknife: the scatter of g2 with each block left out in turn. The blocks' own g2 would
  /// not do, because each is normalised by its own intensity. It reads all blocks twice.
  [[nodiscard]] std::vector<double> g2_error() const;

  /// For each block, R of both signs or else the trace of `cross`. NaN where it was rejected.
  [[nodiscard]] const std::vector<std::vector<double>>& histories() const { return histories_; }

 private:
  const CorrelationParameters& parameters_;
  const Calibration* calibration_;
  StoredBlocks blocks_;
  Index seen_ = 0;
  Scatter cross_;
  Scatter variances_{2};
  std::vector<AllanDeviation> allan_;
  std::vector<std::vector<double>> histories_;
};

}  // namespace halocorr
