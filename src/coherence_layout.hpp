#pragma once

#include "io/result_file.hpp"
#include "src/coherence.hpp"

namespace halocorr {

/// The axes, layers and parameters of a coherence result, for a region of the inputs' samples.
/// The layers are in the order of `CoherenceLayers`.
ResultLayout coherence_layout(const CoherenceParameters& parameters, LayerChoice layers,
                              Box region);

}  // namespace halocorr
