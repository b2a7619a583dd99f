#pragma once

#include <array>
#include <vector>

#include "kernels/coherence/backends.hpp"

namespace halocorr::coherence {

/// Sums with each part in an array of its own, so that loops along them vectorise.
template <typename T>
struct SumsPointers {
  T* re;
  T* im;
  T* p;
  T* q;

  [[nodiscard]] SumsOf<T> get(Index i) const { return {re[i], im[i], p[i], q[i]}; }

  void set(Index i, SumsOf<T> sums) const { set_or_zero(i, true, sums); }

  void set_or_zero(Index i, bool keep, SumsOf<T> sums) const {
    re[i] = keep ? sums.re : 0;
    im[i] = keep ? sums.im : 0;
    p[i] = keep ? sums.p : 0;
    q[i] = keep ? sums.q : 0;
  }
};

/// Owns a row of sums, zero at first.
template <typename T>
class SumsRow {
 public:
  explicit SumsRow(Index length) : length_(length), values_(4 * length) {}

  [[nodiscard]] SumsPointers<T> from(Index first) {
    T* const start = values_.data() + first;
    return {start, start + length_, start + 2 * length_, start + 3 * length_};
  }

  /// All parts as one array, for work that treats them alike.
  [[nodiscard]] T* values() { return values_.data(); }
  [[nodiscard]] Index value_count() const { return 4 * length_; }

  void clear() { std::ranges::fill(values_, T{0}); }

 private:
  Index length_;
  std::vector<T> values_;
};

/// Sums, and how many samples went into each. Both are zero for a void sample or cell.
struct CountedRow {
  explicit CountedRow(Index length) : sums(length), counts(length) {}

  SumsRow<float> sums;
  std::vector<float> counts;
};

/// Computes rows of cells from a tile's samples. Each thread needs its own.
class CellSummer {
 public:
  /// Samples of a row that are handled at once, few enough to stay in the first-level cache.
  static constexpr Index segment = 272;

  /// An upper bound on the memory that one of these allocates.
  static Index bytes(Index sample_cols);

  explicit CellSummer(const Problem& problem);

  /// Writes the cells `cols` of a row to `out`, from position `at` on.
  void sum_row(Index cell_row, Range cols, CountedRow& out, Index at);

 private:
  /// One image's samples, with a neighbour on either side.
  struct Decoded {
    std::vector<float> re;
    std::vector<float> im;
  };

  void sum_samples(Index row, Range cols, CountedRow& out, Index at);

  template <typename T>
  void sum_looks(Index cell_row, Range cols, SumsRow<T>& columns, CountedRow& out, Index at);

  const Problem& problem_;
  std::array<Decoded, 2> images_;
  std::vector<double> reals_;
  CountedRow samples_;
  SumsRow<float> short_columns_;
  SumsRow<double> tall_columns_;
  std::vector<std::int32_t> column_counts_;
};

}  // namespace halocorr::coherence
