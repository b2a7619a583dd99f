#pragma once

#include "runtime/stream.hpp"
#include "runtime/view.hpp"

namespace halocorr::in_memory {

/// A caller's 2-D array, in any layout and on either device. Null stands for "not given".
struct Array {
  const std::byte* data = nullptr;
  Shape shape;
  Encoding encoding;
  Index row_step = 0;  ///< In bytes. Either step may be 0 or negative.
  Index col_step = 0;
  Device device = Device::cpu;  ///< In whose memory it is.

  static Array of(const RasterView& raster, Device device);

  explicit operator bool() const { return data != nullptr; }
  [[nodiscard]] Index row_bytes() const { return shape.cols * size_of(encoding.type); }

  /// Some of its rows. Those of a null array are null.
  [[nodiscard]] Array rows(Range some) const;

  [[nodiscard]] Array transposed() const;

  /// Whether a `RasterView` can describe it.
  [[nodiscard]] bool is_raster() const;

  /// Whether its samples follow one another, row after row.
  [[nodiscard]] bool is_dense() const;
};

/// Planes without padding that a call fills.
struct Planes {
  std::byte* data = nullptr;
  Index count = 1;
  Index rows = 0;  ///< Of each.
  Index row_bytes = 0;
  Device device = Device::cpu;

  [[nodiscard]] Planes some(Range planes) const {
    return {row(planes.begin, 0), planes.size(), rows, row_bytes, device};
  }

  [[nodiscard]] std::byte* row(Index plane, Index index) const {
    return data + (plane * rows + index) * row_bytes;
  }

  /// The bytes of all planes, one below another.
  [[nodiscard]] Array bytes() const {
    return {data, {count * rows, row_bytes}, {SampleType::uint8}, row_bytes, 1, device};
  }
};

}  // namespace halocorr::in_memory
