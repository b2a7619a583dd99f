#pragma once

#include "kernels/samples.hpp"

namespace halocorr {

/// Sample `index`, counted along the rows, of a real raster. No-data reads as NaN.
HALOCORR_SHARED double load_real(const RasterView& raster, Index index) {
  const Encoding& encoding = raster.encoding;
  const double value = visit_real_type(encoding.type, [&](auto number) {
    return static_cast<double>(
        load_number<decltype(number)>(raster.data, index, encoding.big_endian));
  });
  return unless_marked(value, encoding.no_data);
}

}  // namespace halocorr
