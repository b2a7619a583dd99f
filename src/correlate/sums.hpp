#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/progress.hpp"
#include "src/correlate/parameters.hpp"

// Exact sums, and the numbers that they stand for. `values` can be added across ranks.

namespace halocorr {

/// The values of datasets by name. A complex number is two.
using Arrays = std::map<std::string, std::vector<double>>;

/// The moments of one block, or of the whole record.
class MomentSums {
 public:
  explicit MomentSums(const CorrelationParameters& parameters);

  /// One block's part of the outputs of the two kernels.
  void add(std::span<const std::int64_t> second_order, std::span<const Limbs> fourth,
           Index segments);

  /// The same for resampled pulses.
  void add_resampled(std::span<const Limbs> second_order, std::span<const Limbs> fourth,
                     Index segments);

  MomentSums& operator+=(const MomentSums& other);
  MomentSums& operator-=(const MomentSums& other);

  [[nodiscard]] std::span<Int128> values() { return values_; }
  [[nodiscard]] Index segments() const { return static_cast<Index>(values_.back()); }
  [[nodiscard]] Index clipped() const { return static_cast<Index>(values_[layout_.clipped()]); }

  /// Whether every demodulated value of channel 0 or 1 was zero.
  [[nodiscard]] bool is_dead(int channel) const;

  /// `cross`, `auto_a`, `auto_b`; and with g2, `fourth_moment`, `g2_full` and `g2`.
  [[nodiscard]] Arrays means() const;

  /// The entry of `cm.bin`, in counts.
  [[nodiscard]] std::vector<double> legacy_entry() const;

 private:
  [[nodiscard]] std::vector<double> matrix(Index first, double scale) const;

  /// For a at i, j and b at m, n, each pair counted along the rows of a matrix.
  [[nodiscard]] Index fourth_index(Index ij, Index mn) const;

  const CorrelationParameters* parameters_;
  SecondOrderLayout layout_;
  double second_order_unit_;  ///< What 1 in the sums stands for.
  double fourth_order_unit_;
  std::vector<Int128> values_;  ///< Second order, fourth order, and the count of segments.
};

class LagTotals {
 public:
  /// A record with gaps gives three sets of sums for each tile, one for each `SpreadPair`.
  explicit LagTotals(Index lags, bool has_gaps = false);

  void add(std::span<const LagSums> tile);

  /// The means need the record's first and last samples. Show this each tile's own, in order. It
  /// calls `read` for a few at their ends, and for none from `reach` on.
  void see(Range samples, Index reach, const PairReader& read);

  /// Call this before `values` is read: with the record's length, or with the end of the last tile
  /// for the means so far.
  void end_at(Index length);

  [[nodiscard]] std::span<Int128> values() { return values_; }
  [[nodiscard]] Arrays means(const CorrelationParameters& parameters) const;

 private:
  /// The parts of `values_`, each with room for every lag. With gaps, the four of first and last
  /// samples hold the sums of the earlier and of the later sample of every pair.
  enum Part : std::uint8_t { aa, bb, ab, ba, first_a, first_b, last_a, last_b, totals, counts };

  [[nodiscard]] Index at(int part, Index lag) const { return part * (lags_ + 2) + lag; }

  /// Over the pairs of samples that are one lag apart.
  struct PairSums {
    Int128 earlier;
    Int128 later;
    Index count;
  };

  [[nodiscard]] std::vector<PairSums> pair_sums(int x, int y) const;

  /// The means for channel x at t and y at t + k, for k from 0.
  [[nodiscard]] std::vector<double> covariances(Part products, int x, int y) const;

  Index lags_;
  bool has_gaps_;
  Index length_ = 0;
  std::vector<Int128> values_;
  std::deque<std::pair<Index, SamplePair>> latest_;
  std::vector<SamplePair> following_;  ///< The samples after those, which their products reach.
};

class SpectrumTotals {
 public:
  explicit SpectrumTotals(Index length, Captures captures = {})
      : windows_{length, captures}, values_(4 * windows_.bins()) {}

  void add(std::span<const BinSums> tile);

  [[nodiscard]] std::span<Int128> values() { return values_; }

  /// The count of windows that were left out.
  [[nodiscard]] Int128& dropped() { return dropped_; }

  /// One-sided densities, for a record of `length`.
  [[nodiscard]] Arrays densities(const CorrelationParameters& parameters, Index length) const;

 private:
  WelchWindows windows_;
  Int128 dropped_ = 0;
  std::vector<Int128> values_;
};

}  // namespace halocorr
