#pragma once

#include "src/correlate/calibration.hpp"
#include "src/correlate/result.hpp"

namespace halocorr {

/// What the full blocks that are used say together: the standard errors, and the Allan deviation.
/// It reads them back from the result in order, so its bits do not depend on the ranks that wrote
/// them.
class BlockSeries {
 public:
  /// `calibration` may be null.
  BlockSeries(const CorrelationParameters& parameters, const Calibration* calibration,
              const CorrelationResult& result);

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
  /// Is given arrays with the matrices of some blocks, and where one block's matrices start in
  /// them.
  using Visitor = std::function<void(const Arrays& arrays, Index offset, bool is_used)>;

  void for_each_block(Range blocks, std::vector<std::string> names, const Visitor& visit) const;

  const CorrelationParameters& parameters_;
  const Calibration* calibration_;
  const CorrelationResult& result_;
  Index seen_ = 0;
  Scatter cross_;
  Scatter variances_{2};
  std::vector<AllanDeviation> allan_;
  std::vector<std::vector<double>> histories_;
};

}  // namespace halocorr
