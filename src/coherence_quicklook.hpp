#pragma once

#include <string>

#include "src/coherence.hpp"

namespace halocorr {

/// Draws a result's coherence and phase, where they are layers, reduced and with colour bars.
void draw_coherence_quicklook(const std::string& result, LayerChoice layers,
                              const std::string& png);

}  // namespace halocorr
