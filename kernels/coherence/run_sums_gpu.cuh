#pragma once

#include "kernels/coherence/column_gpu.cuh"

// Eight overlapping window sums at a time, in registers. A window of N cells gives them N - 1
// older cells and eight newest ones to cover; each function replaces `newest[i]` by the sum of the
// window that ends there. They only add, so a bright target leaves no trace outside its windows.

namespace halocorr::coherence {

using Run = Sums[chunk_rows];

/// Windows up to this length are summed by code for their exact length.
inline constexpr int longest_short_window = chunk_rows;

/// Pairwise. Neighbouring windows have pairs in common, which the compiler adds once.
template <int N>
__device__ __forceinline__ Sums tree_sum(const Sums* cells) {
  if constexpr (N == 1) {
    return cells[0];
  } else {
    constexpr int half = N > 4 ? 4 : (N + 1) / 2;
    return tree_sum<half>(cells) + tree_sum<N - half>(cells + half);
  }
}

/// Calls `body` with `length` as a compile-time constant.
template <int N = longest_short_window, typename Body>
__device__ __forceinline__ void with_short_length(int length, const Body& body) {
  if (length == N) {
    body(std::integral_constant<int, N>{});
  } else if constexpr (N > 1) {
    with_short_length<N - 1>(length, body);
  }
}

template <int N, typename Older>
__device__ __forceinline__ void sum_short_windows(Run& newest, const Older& older) {
  Sums cells[N - 1 + chunk_rows];
#pragma unroll
  for (int i = 0; i < N - 1 + chunk_rows; ++i) cells[i] = i < N - 1 ? older(i) : newest[i - N + 1];
#pragma unroll
  for (int i = 0; i < chunk_rows; ++i) newest[i] = tree_sum<N>(cells + i);
}

/// A long window is a tail of the eight oldest cells, the N - 9 cells that all eight windows
/// cover, and a head of the eight newest. This adds up the last two.
__device__ __forceinline__ void add_heads(Run& newest, Sums common) {
#pragma unroll
  for (Sums& cell : newest) cell = common += cell;
}

template <typename Oldest>
__device__ __forceinline__ void add_tails(Run& newest, const Oldest& oldest) {
  Sums tail = oldest(chunk_rows - 1);
  newest[chunk_rows - 1] += tail;
#pragma unroll
  for (int i = chunk_rows - 2; i >= 0; --i) newest[i] += tail += oldest(i);
}

/// The eight windows of `length` that start at `cell(0)` to `cell(7)`.
template <typename Cell>
__device__ __forceinline__ void sum_windows(Run& sums, int length, const Cell& cell) {
#pragma unroll
  for (int i = 0; i < chunk_rows; ++i) sums[i] = cell(length - 1 + i);
  if (length <= longest_short_window) {
    with_short_length(length, [&](auto n) { sum_short_windows<decltype(n)::value>(sums, cell); });
    return;
  }
  Sums common{};
  int next = chunk_rows;
  for (; next + chunk_rows < length; next += chunk_rows) {
    Sums group = cell(next);
#pragma unroll
    for (int i = 1; i < chunk_rows; ++i) group += cell(next + i);
    common += group;
  }
  for (; next + 1 < length; ++next) common += cell(next);
  add_heads(sums, common);
  add_tails(sums, cell);
}

/// The cells that all of a chunk's long windows cover, kept up as a column moves down. They are
/// held as sums of eight, so that a tall window costs little more than a low one.
class CommonCells {
 public:
  static constexpr int max_groups = max_window / chunk_rows;

  /// `groups` is apart from the rest so that it alone goes to local memory.
  __device__ CommonCells(int length, Sums (&groups)[max_groups])
      : groups_(groups),
        count_((length - 1) / chunk_rows - 1),
        split_(chunk_rows - (length - 1) % chunk_rows) {}

  /// The sum for the chunk `newest`, which then joins the cells.
  __device__ __forceinline__ Sums advance(const Run& newest) {
    Sums total = partial_;
    for (int i = 0, slot = oldest_; i < count_; ++i, slot = after(slot)) total += groups_[slot];

    Sums completed = partial_;
    partial_ = {};
#pragma unroll
    for (int t = 0; t < chunk_rows; ++t) {
      if (t < split_) {
        completed += newest[t];
      } else {
        partial_ += newest[t];
      }
    }
    if (count_ > 0) groups_[oldest_] = completed;
    oldest_ = after(oldest_);
    return total;
  }

 private:
  [[nodiscard]] __device__ int after(int slot) const { return slot + 1 < count_ ? slot + 1 : 0; }

  Sums* groups_;
  int count_;
  int split_;  ///< The first row of a chunk that starts a new group.
  int oldest_ = 0;
  Sums partial_{};
};

}  // namespace halocorr::coherence
