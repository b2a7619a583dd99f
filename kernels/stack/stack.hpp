#pragma once

#include "runtime/stream.hpp"
#include "runtime/view.hpp"

// What a stack needs besides the coherence of each pair. `planes` are arrays of the shape of `out`,
// one directly after another.

namespace halocorr {

/// `first` minus `second`, which are real. One that is not given counts as 0.
void subtract_phases(const Stream& stream, const RasterView& first, const RasterView& second,
                     View2D<double> out);

/// The mean over the planes, skipping NaN.
void average_planes(const Stream& stream, const float* planes, Index count, View2D<float> out);

/// The population standard deviation over the mean, across the planes, skipping NaN.
void disperse_planes(const Stream& stream, const float* planes, Index count, View2D<float> out);

}  // namespace halocorr
