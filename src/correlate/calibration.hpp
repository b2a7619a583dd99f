#pragma once

#include "runtime/error.hpp"
#include "src/correlate/statistics.hpp"
#include "src/correlate/stored_blocks.hpp"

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

/// The result of a shot run or a dark run.
struct ReferenceRun {
  static constexpr std::array matrix_names{"cross", "auto_a", "auto_b"};

  std::string name;  ///< As messages give it, with its parameter marked.
  double period = 0;
  std::array<double, 2> scale{1, 1};  ///< Of a count in each channel.
  Index segments = 0;
  Index full_blocks = 0;
  Arrays totals;
  StoredBlocks blocks;

  /// Throws an `InputError` in which `problem` follows the name.
  [[noreturn]] void refuse(const std::string& problem) const {
    throw InputError(Message(name + " " + problem + "."));
  }
};

/// The levels of shot noise and of the electronics, against which a record's noise is measured.
class Calibration {
 public:
  /// Throws an `InputError` unless the runs suit the parameters.
  Calibration(const ReferenceRun& shot, const std::optional<ReferenceRun>& dark,
              const CorrelationParameters& parameters, const Warn& warn);

  /// V, the variance in the mode of the shot noise.
  [[nodiscard]] BySign variance(Matrices matrices) const;

  /// R, which is 1 at the level of shot noise.
  [[nodiscard]] BySign ratio(BySign variance) const;

  /// 10 log10 R, which is NaN where R is not positive.
  [[nodiscard]] std::vector<double> decibels(Matrices matrices) const;

  /// The totals of /squeezing. `blocks` is the scatter of the variances of the record's full
  /// blocks.
  [[nodiscard]] Arrays squeezing(Matrices totals, const Scatter& blocks) const;

  /// For a record whose noise does not have the shot run's shape. `totals` are of its `segments`.
  void warn_of_other_shape(const Arrays& totals, Index segments, const Warn& warn) const;

 private:
  struct Level {
    BySign variance{};
    std::vector<double> error{0, 0};
  };

  [[nodiscard]] Level level_of(const ReferenceRun& run, const Warn& warn) const;

  std::vector<double> mode_;
  std::vector<double> dark_power_;  ///< Its auto_a + auto_b. Empty without a dark run.
  Index fewest_segments_ = 0;       ///< Of the shot run and the dark run.
  Level shot_;
  Level dark_;
};

}  // namespace halocorr
