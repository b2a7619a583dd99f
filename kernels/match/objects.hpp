#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/view.hpp"

namespace halocorr {

enum class Metric : std::uint8_t {
  reldiff,      ///< The mean of |(p - o) / p|, with p from the picture.
  ssd,          ///< The mean of (p - o)^2.
  zncc,         ///< Zero-mean normalised cross-correlation.
  reldiff_sum,  ///< The sum where `reldiff` takes the mean.
};

std::string_view name_of(Metric metric);

/// Lower is better, whatever the metric. The cost of a cost is the score.
constexpr double cost_of(Metric metric, double score) {
  return metric == Metric::zncc ? -score : score;
}

inline constexpr Index max_object_samples = Index{1} << 28;

namespace match {

/// How `reldiff` takes samples to float32: scaled, then less an offset.
struct Narrowing {
  double scale = 1;   ///< A power of two that puts the object's largest magnitude in [1, 2).
  double offset = 0;  ///< Keeps the digits that tell apart the samples of a faint object.
  double error = 0;   ///< What narrowing can add to a sum of terms, besides a relative error.
  bool has_quotients = true;  ///< If not, (p - offset) / p can be taken as 1 everywhere.
  bool usable = false;        ///< Whether the object's magnitudes are close enough together.
};

/// An object less its mean is (sample - first) - rest, which stays accurate under a large offset.
struct Centring {
  double first = 0;
  double rest = 0;
  double spread = 0;    ///< The sum of the squares of those.
  double residual = 0;  ///< The magnitude of their sum, which only rounding keeps from 0.
};

struct Object {
  Shape shape;
  Index start = 0;  ///< In `ObjectSet::samples`.
  bool has_nan = false;
  Narrowing narrowing;
  Centring centring;
};

}  // namespace match

/// The objects to look for, and what is worked out about them once.
class ObjectSet {
 public:
  explicit ObjectSet(Metric metric) : metric_(metric) {}

  /// From host memory. Complex samples count by their amplitude. An object that fits no picture
  /// needs only its shape.
  void add(const RasterView& raster);

  [[nodiscard]] Metric metric() const { return metric_; }
  [[nodiscard]] Index size() const { return std::ssize(objects_); }
  [[nodiscard]] const match::Object& operator[](Index index) const { return objects_.at(index); }

  /// Of all objects, one after another.
  [[nodiscard]] std::span<const double> samples() const { return samples_; }

 private:
  Metric metric_;
  std::vector<match::Object> objects_;
  std::vector<double> samples_;
};

}  // namespace halocorr
