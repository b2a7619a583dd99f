#pragma once

#include <cstring>

#include "runtime/portable.hpp"
#include "runtime/stream.hpp"

namespace halocorr {

/// Copies values that lie at any distances from each other into rows without padding.
struct Gathering {
  const std::byte* from;
  Shape shape;
  Index value_bytes;
  Index row_step;  ///< In bytes. Either step may be 0 or negative.
  Index col_step;
  std::byte* to;

  HALOCORR_SHARED void operator()(Index row, Range cols, Index stride) const {
    const std::byte* const source = from + row * row_step;
    std::byte* const target = to + row * shape.cols * value_bytes;
    const auto copy_each = [&](auto bytes) {
      for (Index col = cols.begin; col < cols.end; col += stride)
        memcpy(target + col * bytes, source + col * col_step, bytes);
    };
    // With a constant size, the compiler turns each copy into one move.
    if (stride == 1 && col_step == value_bytes) {
      memcpy(target + cols.begin * value_bytes, source + cols.begin * value_bytes,
             cols.size() * value_bytes);
    } else if (value_bytes == 8) {
      copy_each(std::integral_constant<Index, 8>());
    } else if (value_bytes == 4) {
      copy_each(std::integral_constant<Index, 4>());
    } else if (value_bytes == 2) {
      copy_each(std::integral_constant<Index, 2>());
    } else {
      copy_each(value_bytes);
    }
  }
};

/// Both ends are in the memory of the stream's device. The source need not be aligned.
void gather_rows(const Stream& stream, const Gathering& step);

void gather_rows_on_gpu(const Stream& stream, const Gathering& step);

}  // namespace halocorr
