#pragma once

#include <cmath>

#include "runtime/geometry.hpp"
#include "runtime/portable.hpp"

// Where the pixels of the *field*, which is a plane as it was observed, lie on the *grid*, which
// holds every plane once it is rescaled. A plane's `ratio` is the longest wavelength over its own.

namespace halocorr::deconvolution {

/// Of the interpolating filter, half on either side.
inline constexpr int taps = 32;

/// How far a pixel without a value looks for neighbours.
inline constexpr Index fill_reach = 8;

HALOCORR_SHARED Index floor_of(double position) { return static_cast<Index>(std::floor(position)); }

/// Where output pixels lie among those of the input.
struct Stretch {
  double offset;
  double step;

  [[nodiscard]] HALOCORR_SHARED double at(Index pixel) const {
    return offset + step * static_cast<double>(pixel);
  }

  [[nodiscard]] HALOCORR_SHARED Index first_tap(Index pixel) const {
    return floor_of(at(pixel)) - (taps / 2 - 1);
  }

  [[nodiscard]] HALOCORR_SHARED Index nearest(Index pixel, Range bounds) const {
    return std::clamp(floor_of(at(pixel) + 0.5), bounds.begin, bounds.end - 1);
  }

  /// The input that `pixels` need, where that beyond `bounds` repeats their edge.
  [[nodiscard]] Range taps_of(Range pixels, Range bounds) const {
    if (pixels.empty()) return {};
    return Range{first_tap(pixels.begin), first_tap(pixels.end - 1) + taps}.within(bounds);
  }
};

/// The rows, or the columns.
class Direction {
 public:
  Direction(Index length, double centre, double largest_ratio) : length_(length), centre_(centre) {
    const Range widest = covered(largest_ratio);
    origin_ = std::min<Index>(widest.begin, 0);
    grid_length_ = std::max(widest.end, length) - origin_;
  }

  [[nodiscard]] Index length() const { return length_; }
  [[nodiscard]] Index grid_length() const { return grid_length_; }

  [[nodiscard]] Stretch grid_in_field(double ratio) const {
    return {centre_ * (1 - 1 / ratio) + static_cast<double>(origin_) / ratio, 1 / ratio};
  }

  [[nodiscard]] Stretch field_in_grid(double ratio) const {
    return {centre_ * (1 - ratio) - static_cast<double>(origin_), ratio};
  }

  /// The grid's pixels whose nearest pixel is inside the field.
  [[nodiscard]] Range covered(double ratio) const {
    const Stretch field = field_in_grid(ratio);
    const auto edge = [&](Index pixel) { return -floor_of(ratio / 2 - field.at(pixel)); };
    const Range pixels{edge(0), std::max(edge(length_), edge(0) + 1)};
    return grid_length_ == 0 ? pixels : pixels.within({0, grid_length_});
  }

 private:
  Index length_;
  double centre_;
  Index origin_ = 0;  ///< Where the grid starts, in the longest wavelength's field.
  Index grid_length_ = 0;
};

/// The part of one plane that a band of rows involves.
struct Patch {
  Range stored_rows;  ///< Of the field, as they are read.
  Range field_rows;   ///< Those of them that are rescaled, or that the model is subtracted from.
  Range grid_rows;    ///< That are fitted.
  Range model_rows;   ///< Of the grid, that the model of `field_rows` comes from.
  Range grid_cols;
  Stretch row_in_field;
  Stretch col_in_field;
  Stretch row_in_grid;
  Stretch col_in_grid;
  double gain;  ///< From the field to the grid, which conserves flux.
  float gain_back;
  float x;  ///< The polynomials' variable, from -1 to 1 over the cube.
};

/// One array of rows for each plane, all of the same room. Each starts at its patch's first pixel.
struct Planes {
  float* data;
  Shape room;

  [[nodiscard]] HALOCORR_SHARED float* row(Index plane, Index index) const {
    return data + (plane * room.rows + index) * room.cols;
  }
};

}  // namespace halocorr::deconvolution
