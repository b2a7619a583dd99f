#pragma once

#include "kernels/common/arena.hpp"
#include "kernels/linking/linking.hpp"
#include "kernels/linking/samples.hpp"

// A stack is linked in passes over the scene. A ministack needs the results of the one before it
// at the neighbouring cells, so the halo grows with each ministack of a pass, and a pass takes at
// most two. The way in which ministacks are grouped changes no bit.

namespace halocorr::linking {

/// All that the ministacks so far pass on to the later ones.
struct State {
  Rows<SampleHistory> samples;
  Rows<CellHistory> cells;
  std::vector<Rows<Complex>> compressed;  ///< The oldest first.
};

/// What a pass reads and writes for some rows of cells.
struct PassRows {
  Range rows;
  LinkInputs inputs;  ///< The pass's own dates. They cover `rows` and the pass's halo.
  Index first_input_row = 0;

  /// Of the same rows. It has the images of `Pass::compressed_read`.
  State earlier;

  /// Gets `rows`, with the images of `Pass::compressed_kept`. Only a pass that `passes_on` sets it.
  State later;

  LinkLayers layers;  ///< Their planes start at the pass's first. `unconverged` is added to.
  Range layer_rows;   ///< The rows that a plane of `layers` holds.
};

class Pass {
 public:
  /// All passes over a stack from the ministack `first` on, in their order. If it `keeps_state`,
  /// one of them ends with the last full ministack, and passes that one's state on.
  static std::vector<Pass> plan(const LinkParameters& parameters, Index dates, Shape samples,
                                Index first = 0, bool keeps_state = false);

  [[nodiscard]] Range ministacks() const { return ministacks_; }
  [[nodiscard]] Range dates() const { return dates_of(ministacks_); }
  [[nodiscard]] bool is_first() const { return ministacks_.begin == 0; }
  [[nodiscard]] bool is_last() const { return dates().end == all_dates_; }
  [[nodiscard]] bool passes_on() const { return passes_on_; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  /// The ministacks of earlier passes whose compressed images this one needs.
  [[nodiscard]] Range compressed_read() const { return joining(ministacks_.begin); }

  /// Those of this pass whose compressed images later ones need.
  [[nodiscard]] Range compressed_kept() const {
    return passes_on_ ? joining(ministacks_.end).within(ministacks_) : Range{};
  }

  /// In rows of cells.
  [[nodiscard]] Halo halo() const;

  [[nodiscard]] double operations_per_cell() const;

  /// The memory that each thread of a CPU stream allocates in `run`.
  [[nodiscard]] Index thread_bytes() const;

  /// Takes from `arena` all that `run` takes for so many rows of cells.
  void reserve(Arena& arena, Device device, Index rows) const;

  void run(const Stream& stream, const PassRows& tile, Arena& arena) const;

 private:
  struct Scratch;
  class Run;

  [[nodiscard]] Range dates_of(Range ministacks) const {
    return ministacks.scaled(parameters_.ministack).within({0, all_dates_});
  }

  /// The ministacks whose compressed images join this one.
  [[nodiscard]] Range joining(Index ministack) const {
    return {std::max<Index>(0, ministack - parameters_.compressed), ministack};
  }

  [[nodiscard]] int images_in(Index ministack) const;
  [[nodiscard]] int most_images() const;

  /// `rows` with so many windows' reach on each side, within the scene.
  [[nodiscard]] Range widened(Range rows, Index times) const;

  Scratch take_scratch(Arena& arena, Device device, Index rows) const;

  LinkParameters parameters_;
  Geometry geometry_;
  Index all_dates_ = 0;
  Range ministacks_;
  bool passes_on_ = false;
};

}  // namespace halocorr::linking
