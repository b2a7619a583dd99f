#pragma once

#include "kernels/coherence/coherence.hpp"

namespace halocorr::perf {

/// A complex64 pair in GPU memory.
struct Pair {
  View2D<Complex> reference;
  View2D<Complex> secondary;
};

/// Random, partly correlated samples, none of them void.
void fill_random(const Stream& stream, const Pair& pair);

/// The obvious way: one thread for each cell writes its sums to `cells` (16 bytes each), then one
/// thread for each pixel adds up its window.
void plain_coherence(const Stream& stream, const Pair& pair, const CoherenceParameters& parameters,
                     Bytes cells, View2D<float> out);

/// The largest difference from a float64 evaluation, over a spread of a million pixels; infinite
/// if any pixel at all is not within 0 to 1.
double largest_error(const Stream& stream, const Pair& pair, const CoherenceParameters& parameters,
                     View2D<float> result);

}  // namespace halocorr::perf
