#pragma once

#include "kernels/linking/samples.hpp"
#include "src/run/copy_work.hpp"
#include "src/sar/extended_result.hpp"

namespace halocorr {

/// The planes through which the passes of `link` hand on their state, to each other and to a later
/// run that extends the result.
class LinkState {
 public:
  /// `compressed` is the number of ministacks that join each later one.
  LinkState(const linking::Geometry& geometry, Index compressed)
      : geometry_(geometry), compressed_(compressed) {}

  /// The samples' and the cells' histories up to a ministack, and then some compressed images.
  std::vector<ScratchPlane*> planes(Index next_ministack, Range compressed);

  /// Takes the state before a ministack from a result that has kept it.
  void take_from(const ExtendedResult& earlier, Index next_ministack);

  /// Adds the state before a ministack to a result, as the group `/state`.
  void keep(Index next_ministack, ResultLayout& layout, CopyWork& copies);

 private:
  struct Part {
    std::string kind;  ///< The name of its dataset.
    Index number;
    Index plane;  ///< In that dataset.
    Index rows;
    Index row_bytes;

    [[nodiscard]] std::string name() const { return kind + "-" + std::to_string(number); }
  };

  [[nodiscard]] std::vector<Part> parts(Index next_ministack, Range compressed) const;
  [[nodiscard]] Range joining(Index ministack) const {
    return {std::max<Index>(0, ministack - compressed_), ministack};
  }
  ScratchPlane& plane_of(const Part& part);

  linking::Geometry geometry_;
  Index compressed_;
  std::map<std::string, ScratchPlane> planes_;
};

}  // namespace halocorr
