// Moments on the CPU, as products of matrices that have a row for each segment. The product is our
// own because a BLAS library adds in a different order on each kind of processor.

#include <mutex>
#include <vector>

#include "kernels/common/atomics.hpp"
#include "kernels/common/simd.hpp"
#include "kernels/correlation/backends.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr::correlation {
namespace {

/// A matrix whose rows are padded with zeros to whole panels.
class Matrix {
 public:
  Matrix(Index rows, Index cols) : pitch_(round_up(cols, cpu_panel_cols)), values_(rows * pitch_) {}

  [[nodiscard]] Index pitch() const { return pitch_; }
  [[nodiscard]] double* row(Index index) { return &values_[index * pitch_]; }
  [[nodiscard]] const double* row(Index index) const { return &values_[index * pitch_]; }
  void clear() { std::ranges::fill(values_, 0); }

 private:
  Index pitch_;
  std::vector<double> values_;
};

Matrix square_for(const Matrix& rows) { return {rows.pitch(), rows.pitch()}; }

/// Adds four rows and eight columns of transpose(x) y, which stay in registers, to `sums`.
void add_panel(const Matrix& x, const Matrix& y, Index count, Index i, Index j, Matrix& sums) {
  using Four = double __attribute__((vector_size(32), aligned(8), may_alias));
  Four panel[4][2] = {};
  for (Index s = 0; s < count; ++s) {
    const auto* const right = reinterpret_cast<const Four*>(y.row(s) + j);
    for (Index r = 0; r < 4; ++r) {
      panel[r][0] += x.row(s)[i + r] * right[0];
      panel[r][1] += x.row(s)[i + r] * right[1];
    }
  }
  for (Index r = 0; r < 4; ++r) {
    auto* const out = reinterpret_cast<Four*>(sums.row(i + r) + j);
    out[0] += panel[r][0];
    out[1] += panel[r][1];
  }
}

/// Adds transpose(x) y, over `count` rows, to `sums`. If x is y, the lower triangle is left out.
void add_products(const Matrix& x, const Matrix& y, Index count, Matrix& sums) {
  for (Index i = 0; i < x.pitch(); i += 4) {
    for (Index j = &x == &y ? round_down(i, cpu_panel_cols) : 0; j < y.pitch();
         j += cpu_panel_cols) {
      add_panel(x, y, count, i, j, sums);
    }
  }
}

void load_segment(const SegmentTile& tile, Index segment, double* row) {
  const Index period = tile.cuts.period;
  const SamplePair* const pairs = &tile.samples[segment * 2 * period];
  for (Index i = 0; i < period; ++i) {
    row[i] = pairs[i].a - pairs[i + period].a;
    row[period + i] = pairs[i].b - pairs[i + period].b;
  }
}

void load_segment(const ResampledTile& tile, Index segment, double* row) {
  const Index period = tile.cuts.period;
  for (Index i = 0; i < period; ++i) {
    row[i] = tile.differences[segment * period + i].a;
    row[period + i] = tile.differences[segment * period + i].b;
  }
}

/// Calls `use(count)` each time `rows` has been filled with a and then b of `count` more segments.
template <typename Tile, typename Use>
void demodulate(const Tile& tile, Range segments, Matrix& rows, const Use& use) {
  for (Index index = 0; index < ceil_div(segments.size(), cpu_chunk_segments); ++index) {
    const Range chunk = segments.piece(index, cpu_chunk_segments);
    for (Index s = 0; s < chunk.size(); ++s) load_segment(tile, chunk.begin + s, rows.row(s));
    use(chunk.size());
  }
}

/// Shares the units among the workers, short ones several at a time.
template <typename Tile, typename Body>
void for_runs_of_units(ThreadPool& workers, const Tile& tile, const Body& body) {
  const Index run = ceil_div(Segmentation::longest_unit, tile.cuts.block_segments);
  workers.for_each(ceil_div(tile.units.size(), run),
                   [&](Index job) { vectorised([&] { body(tile.units.piece(job, run)); }); });
}

template <typename Tile, typename Sum>
void add_matrices(const Tile& tile, const Matrix& gram, Sum* block) {
  const Index period = tile.cuts.period;
  const SecondOrderLayout layout{period};
  const auto add = [&](Index entry, Index i, Index j) {
    add_second_order(tile, block[entry], gram.row(std::min(i, j))[std::max(i, j)], AddTo{});
  };
  for (Index i = 0; i < period; ++i) {
    for (Index j = 0; j < period; ++j) {
      add(SecondOrderLayout::cross() + i * period + j, i, period + j);
      add(layout.auto_a() + i * period + j, i, j);
      add(layout.auto_b() + i * period + j, period + i, period + j);
    }
  }
}

void form_pair_products(const double* values, Index period, double* products) {
  for (Index j = 0; j < period; ++j) {
    for (Index i = 0; i <= j; ++i) products[pair_count(j) + i] = values[i] * values[j];
  }
}

template <typename Tile, typename Sum>
void multiply_segments(ThreadPool& workers, const Tile& tile, Sum* out) {
  const SecondOrderLayout layout{tile.cuts.period};
  std::mutex adding;
  for_runs_of_units(workers, tile, [&](Range units) {
    Matrix rows(cpu_chunk_segments, 2 * layout.period);
    Matrix gram = square_for(rows);
    for (Index unit = units.begin; unit < units.end; ++unit) {
      const Range segments = segments_in_tile(tile, unit);
      gram.clear();
      demodulate(tile, segments, rows, [&](Index count) { add_products(rows, rows, count, gram); });
      Sum* const block = out + block_in_tile(tile, unit) * layout.size();
      if constexpr (std::is_same_v<Tile, SegmentTile>) {
        const Range samples = segments.scaled(2 * layout.period);
        int clipped = 0;
        for (Index t = samples.begin; t < samples.end; ++t)
          clipped += count_clipped(tile.samples[t], tile);
        add_atomically<std::int64_t>(block[layout.clipped()], clipped);
      }
      const std::lock_guard lock(adding);
      add_matrices(tile, gram, block);
    }
  });
}

template <typename Tile>
void multiply_pairs(ThreadPool& workers, const Tile& tile, Limbs* out) {
  const Index period = tile.cuts.period;
  const Index pairs = pair_count(period);
  std::mutex adding;
  for_runs_of_units(workers, tile, [&](Range units) {
    Matrix rows(cpu_chunk_segments, 2 * period);
    Matrix of_a(cpu_chunk_segments, pairs);
    Matrix of_b(cpu_chunk_segments, pairs);
    Matrix sums = square_for(of_a);
    for (Index unit = units.begin; unit < units.end; ++unit) {
      sums.clear();
      demodulate(tile, segments_in_tile(tile, unit), rows, [&](Index count) {
        for (Index s = 0; s < count; ++s) {
          form_pair_products(rows.row(s), period, of_a.row(s));
          form_pair_products(rows.row(s) + period, period, of_b.row(s));
        }
        add_products(of_a, of_b, count, sums);
      });
      Limbs* const block = out + block_in_tile(tile, unit) * pairs * pairs;
      const std::lock_guard lock(adding);
      for (Index i = 0; i < pairs; ++i) {
        for (Index j = 0; j < pairs; ++j) {
          add_fourth_order(tile, block[i * pairs + j], sums.row(i)[j], AddTo{});
        }
      }
    }
  });
}

}  // namespace

void sum_second_order_on_cpu(ThreadPool& workers, const SegmentTile& tile, std::int64_t* out) {
  multiply_segments(workers, tile, out);
}

void sum_second_order_on_cpu(ThreadPool& workers, const ResampledTile& tile, Limbs* out) {
  multiply_segments(workers, tile, out);
}

void sum_fourth_moments_on_cpu(ThreadPool& workers, const SegmentTile& tile, Limbs* out) {
  multiply_pairs(workers, tile, out);
}

void sum_fourth_moments_on_cpu(ThreadPool& workers, const ResampledTile& tile, Limbs* out) {
  multiply_pairs(workers, tile, out);
}

}  // namespace halocorr::correlation
