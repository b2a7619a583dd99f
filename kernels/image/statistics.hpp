#pragma once

#include <limits>
#include <vector>

#include "runtime/geometry.hpp"

namespace halocorr::image {

/// Of the finite pixels of an image, or of their amplitudes. Where there is none, the numbers are
/// NaN, the positions -1 and the histogram empty.
struct Statistics {
  static constexpr double none = std::numeric_limits<double>::quiet_NaN();

  Index count = 0;
  Index nodata = 0;    ///< The other pixels.
  Index infinite = 0;  ///< Those of `nodata` that are not NaN.
  double min = none;
  double max = none;
  Index argmin = -1;  ///< The first such pixel, counted in row-major order through all planes.
  Index argmax = -1;
  double sum = none;
  double mean = none;
  double std = none;          ///< Of the population.
  std::vector<Index> counts;  ///< In 256 bins from `min` to `max`, as NumPy's `histogram` gives.
  std::vector<double> edges;
};

}  // namespace halocorr::image
