#pragma once

#include "kernels/deconvolution/deconvolution.hpp"
#include "src/in_memory/call.hpp"

namespace halocorr::in_memory {

struct SpectralCube {
  std::vector<Array> planes;       ///< Real and of one shape, in the order of `outer_sides`.
  std::vector<Index> outer_sides;  ///< The wavelengths; or, in either order, those and exposures.
  Index wavelength_axis = 0;       ///< Among `outer_sides`.
  Array mask;                      ///< Optional. Zero or NaN excludes a pixel in every plane.
};

/// `halocorr deconvolve` in memory. It adds the results `residual` and `collapsed`, `model` if that
/// is wanted, and `flux` if the parameters have an annulus. Their field and mask come from the
/// cube.
void deconvolve(Call& call, const SpectralCube& cube, DeconvolutionParameters parameters,
                bool with_model);

}  // namespace halocorr::in_memory
