#include "io/picture/canvas.hpp"

#include <cmath>
#include <numbers>

#include "io/picture/font.hpp"

namespace halocorr {
namespace {

constexpr Index dot = 2;
constexpr Index advance = (glyph_shape.cols + 1) * dot;

std::uint8_t level(double fraction) {
  return static_cast<std::uint8_t>(std::lround(255 * std::clamp(fraction, 0.0, 1.0)));
}

}  // namespace

Colour grey_scale(double fraction) { return {level(fraction), level(fraction), level(fraction)}; }

Colour cyclic_scale(double fraction) {
  const auto channel = [&](double lag) {
    return level(0.55 + 0.42 * std::cos(2 * std::numbers::pi * (fraction - lag)));
  };
  return {channel(0), channel(1.0 / 3), channel(2.0 / 3)};
}

void Canvas::fill(Box box, Colour colour) {
  const Range rows = box.rows.within({0, shape_.rows});
  const Range cols = box.cols.within({0, shape_.cols});
  for (Index row = rows.begin; row < rows.end; ++row) {
    for (Index col = cols.begin; col < cols.end; ++col) pixels_[row * shape_.cols + col] = colour;
  }
}

Shape Canvas::size_of_text(std::string_view text) {
  return {glyph_shape.rows * dot, std::ssize(text) * advance - dot};
}

void Canvas::write(Index row, Index col, std::string_view text, Colour colour) {
  for (const char character : text) {
    for (Index i = 0; i < glyph_shape.count(); ++i) {
      const Index top = row + i / glyph_shape.cols * dot;
      const Index left = col + i % glyph_shape.cols * dot;
      if (glyph_has_dot(character, i / glyph_shape.cols, i % glyph_shape.cols)) {
        fill({{top, top + dot}, {left, left + dot}}, colour);
      }
    }
    col += advance;
  }
}

}  // namespace halocorr
