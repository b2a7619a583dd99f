#pragma once

#include <cstdint>
#include <vector>

#include "runtime/view.hpp"

namespace halocorr {

/// A textured picture with copies of objects planted in it. Samples are whole numbers from 1 to
/// 255, apart from the noise.
struct PictureModel {
  Shape shape{2048, 2048};
  std::uint64_t seed = 0;
  Index objects = 3;
  Shape object_shape{32, 48};
  Index copies = 2;  ///< Of each object. No two overlap.
  double noise = 0;  ///< The standard deviation of what is added to the copies.
};

struct Planted {
  Index object;
  Index row;
  Index col;
};

/// A sample depends on the model and its position alone.
class PictureSimulator {
 public:
  /// Throws an `InputError` if a parameter is out of range, or the copies do not fit.
  explicit PictureSimulator(const PictureModel& model);

  /// By object, then row, then column.
  [[nodiscard]] const std::vector<Planted>& planted() const { return planted_; }

  void draw_object(Index object, View2D<float> out) const;

  /// The rows from `first_row` on.
  void draw_picture(Index first_row, View2D<float> out) const;

 private:
  [[nodiscard]] float object_sample(Index object, Index row, Index col) const;

  PictureModel model_;
  std::vector<Planted> planted_;
};

}  // namespace halocorr
