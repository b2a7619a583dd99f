#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/picture/canvas.hpp"

// Each of these fills `place`, margins and labels included.

namespace halocorr {

/// A square matrix from blue through white, at `neutral`, to red, with a colour bar.
void draw_matrix(Canvas& canvas, Box place, std::string_view title, std::span<const double> values,
                 Index side, double neutral);

struct Curve {
  std::string label;
  Colour colour;
  std::vector<double> values;  ///< Evenly spaced. Those that are not finite leave gaps.
};

struct Plot {
  std::string title;
  double first_x = 0;
  double last_x = 0;
  std::vector<Curve> curves;
};

void draw_plot(Canvas& canvas, Box place, const Plot& plot);

}  // namespace halocorr
