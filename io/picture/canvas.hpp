#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/geometry.hpp"

namespace halocorr {

struct Colour {
  std::uint8_t red;
  std::uint8_t green;
  std::uint8_t blue;
};

/// Black to white, for 0 to 1.
Colour grey_scale(double fraction);

/// Hues of even brightness, which at 1 come back to that of 0.
Colour cyclic_scale(double fraction);

/// A picture in memory. Drawing outside it has no effect.
class Canvas {
 public:
  Canvas(Shape shape, Colour background) : shape_(shape), pixels_(shape.count(), background) {}

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] const std::vector<Colour>& pixels() const { return pixels_; }

  void fill(Box box, Colour colour);

  /// The size that `write` gives a text.
  static Shape size_of_text(std::string_view text);

  /// Letters, digits and a few signs, from their top left corner.
  void write(Index row, Index col, std::string_view text, Colour colour);

 private:
  Shape shape_;
  std::vector<Colour> pixels_;
};

/// The chunk that marks our own pictures.
inline constexpr std::string_view png_signature{"tEXtSoftware\0halocorr", 21};

void save_png(const Canvas& canvas, const std::string& path);

}  // namespace halocorr
