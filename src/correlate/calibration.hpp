#pragma once

#include "runtime/observer.hpp"
#include "src/correlate/statistics.hpp"
#include "src/correlate/sums.hpp"

namespace halocorr {

/// A value for the sum of the channels, and one for their difference.
using BySign = std::array<double, 2>;

/// The three matrices of a block, or of a whole record.
struct Matrices {
  const double* cross;
  const double* auto_a;
  const double* auto_b;

  /// From `offset` on, in arrays that are named as the datasets are, after `prefix`.
  static Matrices in(const Arrays& arrays, const std::string& prefix = "", Index offset = 0) {
    return {&arrays.at(prefix + "cross")[offset], &arrays.at(prefix + "auto_a")[offset],
            &arrays.at(prefix + "auto_b")[offset]};
  }
};

/// The levels of shot noise and of the electronics, against which a record's noise is measured.
class Calibration {
 public:
  /// From earlier results, of which `dark` may be empty. Throws an `InputError` unless they suit
  /// the parameters.
  Calibration(const std::string& shot, const std::string& dark,
              const CorrelationParameters& parameters, Observer& observer);

  /// V, the variance in the mode of the shot noise.
  [[nodiscard]] BySign variance(Matrices matrices) const;

  /// R, which is 1 at the level of shot noise.
  [[nodiscard]] BySign ratio(BySign variance) const;
  [[nodiscard]] BySign decibels(BySign variance) const;

  /// The totals of /squeezing. `blocks` is the scatter of the variances of the record's full
  /// blocks.
  [[nodiscard]] Arrays squeezing(Matrices totals, const Scatter& blocks) const;

 private:
  struct Level {
    BySign variance{};
    std::vector<double> error{0, 0};
  };

  std::vector<double> mode_;
  Level shot_;
  Level dark_;
};

}  // namespace halocorr
