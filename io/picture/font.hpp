#pragma once

#include "runtime/geometry.hpp"

namespace halocorr {

inline constexpr Shape glyph_shape{5, 5};

/// A dot-matrix font of capitals, digits and a few signs, so that pictures need no font files.
/// Other characters are blank.
bool glyph_has_dot(char character, Index row, Index col);

}  // namespace halocorr
