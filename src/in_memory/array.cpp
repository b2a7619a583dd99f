#include "src/in_memory/array.hpp"

#include <cstdint>
#include <stdexcept>

namespace halocorr::in_memory {

Array Array::of(const RasterView& raster, Device device) {
  const Index size = size_of(raster.encoding.type);
  return {raster.data, raster.shape, raster.encoding, raster.pitch() * size, size, device};
}

Array Array::rows(Range some) const {
  if (data == nullptr) return {};
  if (some.within({0, shape.rows}) != some)
    throw std::invalid_argument("an array has fewer rows than the others of its call");
  return {data + some.begin * row_step,
          {some.size(), shape.cols},
          encoding,
          row_step,
          col_step,
          device};
}

Array Array::transposed() const {
  return {data, {shape.cols, shape.rows}, encoding, col_step, row_step, device};
}

bool Array::is_raster() const {
  const Index size = size_of(encoding.type);
  return reinterpret_cast<std::uintptr_t>(data) % size == 0 &&
         (shape.cols == 1 || col_step == size) &&
         (shape.rows == 1 || (row_step >= row_bytes() && row_step % size == 0));
}

bool Array::is_dense() const { return is_raster() && (shape.rows == 1 || row_step == row_bytes()); }

}  // namespace halocorr::in_memory
