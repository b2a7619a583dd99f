#pragma once

#include "kernels/common/arena.hpp"
#include "kernels/match/steps.hpp"

namespace halocorr::match {

/// Turns estimates into hits: it scores in float64 the positions that may be wanted.
class Harvest {
 public:
  /// For up to so many positions. See `Matcher` for `min_distance`.
  Harvest(Arena& arena, Index positions, Index min_distance);

  /// Replaces the doubtful estimates.
  void repair(const Stream& stream, const Comparison& comparison) const;

  /// After `repair`. Hands over the hits in `rows` of the picture. The comparison starts at
  /// `first_row`, and also has the rows within the least distance of those.
  void gather(const Stream& stream, const Comparison& comparison, Index first_row, Range rows,
              Index object, HitSink& sink) const;

 private:
  void collect(const Stream& stream, const Comparison& comparison, Index first_row, Index object,
               HitSink& sink) const;

  /// A cost that at least `best` positions reach, or infinity.
  [[nodiscard]] double cost_reached_by(const Stream& stream, const Comparison& comparison,
                                       Index best) const;

  Index room_;
  Index min_distance_;
  float* leaders_;
  Hit* hits_;
  float* least_;
  Counter* count_;
  Counter* overflows_;
};

}  // namespace halocorr::match
