#pragma once

#include "kernels/fft/fft.hpp"
#include "kernels/match/maths.hpp"

// The steps that correlate a band of the picture with an object less its mean.
//
// The band is cut into overlapping blocks, anchored to the picture. Two neighbours are the real and
// imaginary parts of a *plane*. Where the object lies wholly inside a block, the 2-D correlation is
// that of the rows laid end to end, so a plane takes one 1-D transform.

namespace halocorr::match {

struct Blocks {
  Shape shape;   ///< Of a block.
  Shape step;    ///< The positions that a block serves. Its rows are a unit.
  Shape used;    ///< The samples that those cover. The rest of a block is 0.
  Index planes;  ///< In a unit.

  /// The samples of the band that go into both parts of a plane.
  [[nodiscard]] HALOCORR_SHARED Box box_of(Index plane, Shape band) const {
    const auto unit = static_cast<unsigned>(plane) / static_cast<unsigned>(planes);
    return {Range{0, used.rows}.shifted(unit * step.rows).within({0, band.rows}),
            Range{0, step.cols + used.cols}
                .shifted((plane - unit * planes) * 2 * step.cols)
                .within({0, band.cols})};
  }
};

/// Samples beyond this magnitude, like NaN, are left out of the transforms.
inline constexpr double largest_transformed = 1e140;

struct Extremes {
  double low = infinity;
  double high = -infinity;
  double largest_left_out = 0;  ///< 0 if only NaN was.

  [[nodiscard]] HALOCORR_SHARED double middle() const { return low > high ? 0 : (low + high) / 2; }
  [[nodiscard]] HALOCORR_SHARED double radius() const { return low > high ? 0 : (high - low) / 2; }

  HALOCORR_SHARED void include(const Extremes& other) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
    largest_left_out = std::max(largest_left_out, other.largest_left_out);
  }

  template <typename Team>
  HALOCORR_SHARED void store(Team team, Extremes& to) const {
    const Extremes all{team.least(low), -team.least(-high), -team.least(-largest_left_out)};
    if (team.lane == 0) to = all;
  }
};

/// A band of the picture and its planes.
struct Planes {
  Blocks blocks;
  View2D<const double> picture;
  Index count;
  Extremes* of_rows;
  Extremes* extremes;
  Complex128* spectra;
};

struct MeasureRows : Planes {
  [[nodiscard]] Index teams() const { return count * blocks.used.rows; }

  template <typename Team>
  HALOCORR_SHARED void operator()(Team team, Index index) const {
    const Box box = blocks.box_of(index / blocks.used.rows, picture.shape);
    const Index row = box.rows.begin + index % blocks.used.rows;
    const Index end = row < box.rows.end ? box.cols.end : 0;
    Extremes own;
    for (Index col = box.cols.begin + team.lane; col < end; col += Team::lanes) {
      const double sample = picture(row, col);
      own.include(fabs(sample) > largest_transformed ? Extremes{.largest_left_out = fabs(sample)}
                                                     : Extremes{sample, sample});
    }
    own.store(team, of_rows[index]);
  }
};

struct MeasurePlanes : Planes {
  [[nodiscard]] Index teams() const { return count; }

  template <typename Team>
  HALOCORR_SHARED void operator()(Team team, Index plane) const {
    Extremes own;
    for (Index row = team.lane; row < blocks.used.rows; row += Team::lanes)
      own.include(of_rows[plane * blocks.used.rows + row]);
    own.store(team, extremes[plane]);
  }
};

/// Fills the planes, each less the middle of its range, which an object of mean 0 does not see.
struct PackPicture : Planes {
  [[nodiscard]] Shape grid() const { return {count * blocks.shape.rows, blocks.shape.cols}; }

  HALOCORR_SHARED void operator()(Index line, Index col) const {
    const Index plane = static_cast<unsigned>(line) / static_cast<unsigned>(blocks.shape.rows);
    const Box box = blocks.box_of(plane, picture.shape);
    const Index row = box.rows.begin + line - plane * blocks.shape.rows;
    const double middle = extremes[plane].middle();
    const auto part = [&](Index at) -> double {
      if (row >= box.rows.end || col >= blocks.used.cols || at >= box.cols.end) return 0;
      const double sample = picture(row, at);
      return fabs(sample) <= largest_transformed ? sample - middle : 0;
    };
    spectra[line * blocks.shape.cols + col] = {part(box.cols.begin + col),
                                               part(box.cols.begin + blocks.step.cols + col)};
  }
};

/// The object less its mean, and divided by the length that transforms multiply by.
struct PackObject {
  View2D<const double> object;
  Centring centring;
  View2D<Complex128> plane;
  double scale = 1 / static_cast<double>(plane.shape.count());

  [[nodiscard]] Shape grid() const { return plane.shape; }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const bool inside = row < object.shape.rows && col < object.shape.cols;
    plane(row, col) = {inside ? ((object(row, col) - centring.first) - centring.rest) * scale : 0,
                       0};
  }
};

/// conj(picture) * object. Its forward transform is the conjugate of the correlation.
struct Multiply {
  const Complex128* picture;
  const Complex128* object;
  View2D<Complex128> product;  ///< The rows of all planes.
  Index plane_rows;

  [[nodiscard]] Shape grid() const { return product.shape; }

  HALOCORR_SHARED void operator()(Index row, Index col) const {
    const Index index = row * product.shape.cols + col;
    const Complex128 p = picture[index];
    const Complex128 o =
        object[static_cast<unsigned>(row) % static_cast<unsigned>(plane_rows) * product.shape.cols +
               col];
    product.data[index] = {p.re * o.re + p.im * o.im, p.re * o.im - p.im * o.re};
  }
};

}  // namespace halocorr::match
