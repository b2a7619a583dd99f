#pragma once

#include "runtime/geometry.hpp"

namespace halocorr {

constexpr bool is_empty(Box box) { return box.rows.empty() || box.cols.empty(); }

constexpr Box common_part(Box a, Box b) { return {a.rows.within(b.rows), a.cols.within(b.cols)}; }

/// The smallest box that holds both.
constexpr Box box_around(Box a, Box b) {
  return {{std::min(a.rows.begin, b.rows.begin), std::max(a.rows.end, b.rows.end)},
          {std::min(a.cols.begin, b.cols.begin), std::max(a.cols.end, b.cols.end)}};
}

/// The same box, counted from the corner of `frame`.
constexpr Box seen_from(Box frame, Box box) {
  return {box.rows.shifted(-frame.rows.begin), box.cols.shifted(-frame.cols.begin)};
}

}  // namespace halocorr
