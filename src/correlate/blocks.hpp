#pragma once

#include "decomposition/reduction.hpp"
#include "src/correlate/calibration.hpp"
#include "src/correlate/legacy.hpp"
#include "src/correlate/result.hpp"

namespace halocorr {

/// Collects a rank's tiles into blocks, and writes each block as soon as it is whole. So a rank
/// holds on only to its first and last, which it may share with other ranks or attempts.
class Blocks {
 public:
  /// `calibration` and `legacy` may be null.
  Blocks(const CorrelationParameters& parameters, const Calibration* calibration,
         CorrelationResult& result, LegacyOutput* legacy)
      : parameters_(parameters),
        calibration_(calibration),
        result_(result),
        legacy_(legacy),
        rejected_(parameters) {}

  /// The memory that one of these needs.
  static Index bytes(const CorrelationParameters& parameters);

  /// Adds one tile's part of a block. `arrival` is when the part began, for a live stream.
  void add(Index block, const MomentSums& part, std::optional<double> arrival);

  /// For a live stream: puts the whole blocks on the disk.
  void flush();

  /// For a live stream, after a failure: stores as many of the whole blocks as the disk takes.
  void salvage() noexcept;

  /// Writes the whole blocks, and appends the number and the sums of each of the others.
  void checkpoint(std::vector<Int128>& sums);

  /// Adds what `checkpoint` appended in an earlier attempt.
  void restore(std::span<const Int128> sums);

  /// Collective. Completes the blocks that ranks share and the record's last, and writes all.
  void finish(Communicator& ranks, Reduction& reduction);

  /// How many blocks this rank has completed.
  [[nodiscard]] Index closed() const { return closed_; }

  /// The sums of those of them that were rejected.
  [[nodiscard]] MomentSums& rejected() { return rejected_; }

  /// Those, and the sums of the blocks that are not whole yet.
  [[nodiscard]] MomentSums left_out() const;

  /// Writes the whole blocks that it has held back.
  void write_pending();

 private:
  struct Open {
    MomentSums sums;
    std::optional<double> arrival;
  };

  Open& open_block(Index block, std::optional<double> arrival);
  void close(Index block, const Open& open);

  const CorrelationParameters& parameters_;
  const Calibration* calibration_;
  CorrelationResult& result_;
  LegacyOutput* legacy_;
  std::map<Index, Open> open_;
  Range pending_blocks_;
  Arrays pending_;
  Index pending_values_ = 0;
  Index closed_ = 0;
  MomentSums rejected_;
};

}  // namespace halocorr
