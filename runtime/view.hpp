#pragma once

#include <cstddef>

#include "runtime/geometry.hpp"
#include "runtime/sample_type.hpp"

namespace halocorr {

/// Rows of `T`, one directly after another, in host or GPU memory. Null stands for "not wanted".
template <typename T>
struct View2D {
  T* data = nullptr;
  Shape shape;

  constexpr explicit operator bool() const { return data != nullptr; }
  [[nodiscard]] constexpr T* row(Index index) const { return data + index * shape.cols; }
  constexpr T& operator()(Index row_index, Index col) const { return row(row_index)[col]; }
};

/// Rows of samples as a file stores them, one directly after another and aligned to the size of a
/// sample. Null stands for "not given".
struct RasterView {
  const std::byte* data = nullptr;
  Shape shape;
  Encoding encoding;

  constexpr explicit operator bool() const { return data != nullptr; }
};

}  // namespace halocorr
