#pragma once

#include <optional>
#include <vector>

#include "runtime/stream.hpp"
#include "runtime/view.hpp"

namespace halocorr {

struct Companion {
  double row = 0;
  double col = 0;
  double peak = 0;  ///< In every plane.
};

/// A star's speckles, which spread in proportion to wavelength and keep their flux.
struct CubeModel {
  Shape field{128, 128};
  std::vector<double> wavelengths;
  Index exposures = 1;
  std::uint64_t seed = 0;
  double centre_row = 64;
  double centre_col = 64;
  std::optional<Companion> companion;
  double noise = 0;        ///< Its standard deviation.
  double holes = 0;        ///< The fraction of pixels that are NaN.
  double flux_jitter = 0;  ///< The standard deviation of each plane's gain, whose mean is 1.
};

/// Rows from `first_row` on, counted through all planes of all exposures. On the CPU.
void simulate_cube(const Stream& stream, const CubeModel& model, Index first_row,
                   View2D<float> out);

}  // namespace halocorr
