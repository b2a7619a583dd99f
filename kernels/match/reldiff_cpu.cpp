#include <array>

#include "kernels/match/reldiff.hpp"
#include "kernels/simd.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr::match {
namespace {

/// Neighbouring positions whose sums stay in vector registers, and are dropped together.
constexpr int run = 32;

template <typename T, int Rows, int Cols>
using Grid = std::array<std::array<T, Cols>, Rows>;

class Block {
 public:
  Block(const ReldiffScreen& screen, Index index) : screen_(screen) {
    const Box all = whole(screen.comparison.estimates.shape);
    const Index across = screen.blocks().cols;
    positions_ = {all.rows.piece(index / across, block_rows),
                  all.cols.piece(index % across, block_cols)};
    for (auto& row : totals_) {
      row.fill(not_a_number);
      std::fill_n(row.begin(), positions_.cols.size(), 0);
    }
  }

  void screen() {
    const Box object = whole(screen_.comparison.object.shape);
    const Index across = ceil_div(object.cols.end, chunk_cols);
    for (Index i = 0; i < ceil_div(object.rows.end, chunk_rows) * across; ++i) {
      const Box part{object.rows.piece(i / across, chunk_rows),
                     object.cols.piece(i % across, chunk_cols)};
      stage(part);
      if (!add_chunk(part.shape())) break;
    }
    for (Index row = 0; row < positions_.rows.size(); ++row) {
      float* const out =
          &screen_.comparison.estimates(positions_.rows.begin + row, positions_.cols.begin);
      for (Index col = 0; col < positions_.cols.size(); ++col)
        out[col] = screen_.estimate(totals_[row][col]);
    }
  }

 private:
  void stage(Box part) {
    const Index cols = positions_.cols.size() + part.cols.size() - 1;
    for (Index row = 0; row < positions_.rows.size() + part.rows.size() - 1; ++row) {
      const double* const from = &screen_.comparison.picture(
          positions_.rows.begin + part.rows.begin + row, positions_.cols.begin + part.cols.begin);
#pragma omp simd
      for (Index col = 0; col < cols; ++col) {
        const NarrowSample sample = screen_.narrow_picture(from[col]);
        values_[row][col] = sample.value;
        reciprocals_[row][col] = sample.reciprocal;
      }
    }
    for (Index row = 0; row < part.rows.size(); ++row) {
      const double* const from = &screen_.comparison.object(part.rows.begin + row, part.cols.begin);
      for (Index col = 0; col < part.cols.size(); ++col)
        object_[row][col] = screen_.narrow_object(from[col]);
    }
  }

  /// Returns whether any position is still within the limit.
  bool add_chunk(Shape part) {
    bool any_hopeful = false;
    for (Index row = 0; row < positions_.rows.size(); ++row) {
      for (Index col = 0; col < positions_.cols.size(); col += run) {
        double* const totals = &totals_[row][col];
        for (Index down = 0; down < part.rows && is_hopeful(totals); ++down) {
          add_row(totals, &values_[row + down][col], &reciprocals_[row + down][col],
                  std::span(object_[down]).first(part.cols));
        }
        any_hopeful |= is_hopeful(totals);
      }
    }
    return any_hopeful;
  }

  [[nodiscard]] bool is_hopeful(const double* totals) const {
    return std::any_of(totals, totals + run, [&](double sum) { return sum <= screen_.limit; });
  }

  static void add_row(double* totals, const float* values, const float* reciprocals,
                      std::span<const float> object) {
    std::array<float, run> sums{};
    for (const float sample : object) {
#pragma omp simd
      for (int i = 0; i < run; ++i) sums[i] += std::abs(values[i] - sample) * reciprocals[i];
      ++values;
      ++reciprocals;
    }
    for (int i = 0; i < run; ++i) totals[i] += sums[i];
  }

  const ReldiffScreen screen_;
  Box positions_;
  Grid<float, block_rows + chunk_rows - 1, block_cols + chunk_cols> values_{};
  Grid<float, block_rows + chunk_rows - 1, block_cols + chunk_cols> reciprocals_{};
  Grid<float, chunk_rows, chunk_cols> object_{};
  Grid<double, block_rows, block_cols> totals_;
};

}  // namespace

void screen_on_cpu(const Stream& stream, const ReldiffScreen& screen) {
  stream.workers().for_each(screen.blocks().count(), [&](Index index) {
    vectorised([&] { Block(screen, index).screen(); });
  });
}

}  // namespace halocorr::match
