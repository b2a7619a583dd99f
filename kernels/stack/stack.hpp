#pragma once

#include "runtime/stream.hpp"
#include "runtime/view.hpp"

// What a stack needs besides the coherence of each pair. `planes` are arrays of the shape and pitch
// of `out`, one directly after another.

namespace halocorr {

/// `first` minus `second`, which are real. One that is not given counts as 0.
void subtract_phases(const Stream& stream, const RasterView& first, const RasterView& second,
                     View2D<double> out);

/// The mean over the planes, skipping NaN.
void average_planes(const Stream& stream, const float* planes, Index count, View2D<float> out);

/// The population standard deviation over the mean, across the planes, skipping NaN. It is NaN
/// where fewer than two planes have a value.
void disperse_planes(const Stream& stream, const float* planes, Index count, View2D<float> out);

struct ChangeLayers {
  View2D<float> before;  ///< The mean over the earlier planes, skipping NaN.
  View2D<float> across;  ///< The last plane.
  View2D<float> drop;    ///< The first minus the second.
  View2D<float> score;   ///< That over the earlier planes' sample standard deviation, given three.
};

/// Compares the last of the planes with those before it.
void measure_change(const Stream& stream, const float* planes, Index count,
                    const ChangeLayers& out);

/// Whole numbers, so that those of a plane's tiles add up to the same bits in any order.
struct PlaneTally {
  static constexpr float steps_in_one = 1 << 22;

  Index valid;  ///< The values that are not NaN.
  Index sum;    ///< Of those, clamped to 0..1, in steps.
};

/// Of planes of so many `pixels`. `stride` is 2 where only the real parts of complex values count.
struct TalliedPlanes {
  const float* values;
  Index count;
  Index pixels;
  Index stride = 1;
};

/// Sets a tally for each plane.
void tally_planes(const Stream& stream, const TalliedPlanes& planes, PlaneTally* out);

}  // namespace halocorr
