#pragma once

#include <algorithm>
#include <cstdint>

namespace halocorr {

/// Every size and position.
using Index = std::int64_t;

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }
constexpr Index round_down(Index value, Index step) { return value / step * step; }

/// Rows (azimuth) by columns (range).
struct Shape {
  Index rows = 0;
  Index cols = 0;

  [[nodiscard]] constexpr Index count() const { return rows * cols; }
  friend constexpr bool operator==(Shape, Shape) = default;
};

/// The half-open interval [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr bool contains(Index i) const { return begin <= i && i < end; }
  [[nodiscard]] constexpr Range shifted(Index by) const { return {begin + by, end + by}; }
  [[nodiscard]] constexpr Range scaled(Index by) const { return {begin * by, end * by}; }

  /// The part that lies inside `bounds`, of size 0 if there is none.
  [[nodiscard]] constexpr Range within(Range bounds) const {
    const Index first = std::max(begin, bounds.begin);
    return {first, std::max(first, std::min(end, bounds.end))};
  }

  /// Piece number `index`, when the range is cut into pieces of `length`.
  [[nodiscard]] constexpr Range piece(Index index, Index length) const {
    return Range{begin + index * length, begin + (index + 1) * length}.within(*this);
  }

  friend constexpr bool operator==(Range, Range) = default;
};

struct Box {
  Range rows;
  Range cols;

  [[nodiscard]] constexpr Shape shape() const { return {rows.size(), cols.size()}; }
  friend constexpr bool operator==(Box, Box) = default;
};

constexpr Box whole(Shape shape) { return {{0, shape.rows}, {0, shape.cols}}; }

/// How far beyond a position the result at that position depends on the input.
struct Halo {
  Index before = 0;
  Index after = 0;

  [[nodiscard]] constexpr Index size() const { return before + after; }
  [[nodiscard]] constexpr Range around(Range range) const {
    return {range.begin - before, range.end + after};
  }
};

}  // namespace halocorr
