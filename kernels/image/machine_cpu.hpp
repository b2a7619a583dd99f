#pragma once

#include "kernels/image/maths.hpp"

namespace halocorr::image::detail {

/// Runs a program on one thread, a batch of pixels at a time: each step is a loop over the batch,
/// which stays in the first-level cache.
class CpuMachine {
 public:
  static constexpr Index batch_pixels = 256;
  using Values = std::array<double, batch_pixels>;

  explicit CpuMachine(const Program& program) : program_(program) {}

  /// The results of the batch that starts at the program's pixel `start`; NaN past the last.
  Values& run(Index start);

  [[nodiscard]] const Values& real_parts() const { return slots_[program_.real_slot]; }

 private:
  void load(Step step, Index start, Values& to) const;
  const Values& operand_of(Step step, Index start);
  void take_step(Step step, Index start);

  const Program& program_;
  alignas(64) Values values_{};
  alignas(64) Values operand_{};
  alignas(64) std::array<Values, max_slots> slots_;
};

}  // namespace halocorr::image::detail
