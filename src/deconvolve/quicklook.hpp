#pragma once

#include <span>
#include <string>

#include "runtime/geometry.hpp"

namespace halocorr {

/// `pictures` has the mean over wavelength before, and then after.
void draw_deconvolution_quicklook(std::span<const float> pictures, Shape field,
                                  const std::string& png);

}  // namespace halocorr
