#pragma once

#include <deque>
#include <map>

#include "kernels/image/compiler.hpp"

namespace halocorr::image::detail {

/// A holder and the program that fills it; or the expression's result.
struct Stage {
  Term node;
  Code code;              ///< Of its arguments. An input has none.
  int passes = 0;         ///< Over the pixels, that must be complete before it can start.
  Index cell = 0;         ///< The first of a summary's or a scalar's.
  bool with_sum = false;  ///< Whether a summary of it needs the sum.

  [[nodiscard]] Kind kind() const { return node->kind; }
  [[nodiscard]] Extent extent() const { return node->extent; }
  [[nodiscard]] bool has_cells() const { return kind() == Kind::summary || kind() == Kind::scalar; }
  [[nodiscard]] bool reduces() const { return kind() == Kind::summary && !extent().is_scalar(); }
};

/// An expression as stages, each of which reads only earlier ones. What it says twice is there
/// once, and what is the same at every pixel is taken out of the per-pixel programs.
class Plan {
 public:
  /// For a result of `extent`, which may repeat the expression, and has an imaginary part if asked.
  Plan(const Expression& x, Extent extent, bool as_complex);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  /// All but the result.
  [[nodiscard]] const std::deque<Stage>& stages() const { return stages_; }
  [[nodiscard]] const Stage& result() const { return result_; }
  [[nodiscard]] const Stage& stage_of(const Term& holder) const { return *by_holder_.at(holder); }

  /// How many doubles the summaries and the scalars leave for later stages.
  [[nodiscard]] Index cells() const { return cells_; }

 private:
  Stage make_stage(const Term& node);
  Stage& add_stage(const Term& holder);

  std::deque<Stage> stages_;
  std::map<Term, Stage*> by_holder_;
  Index cells_ = 0;
  Stage result_;
};

}  // namespace halocorr::image::detail
