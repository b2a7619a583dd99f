#pragma once

#include <functional>

#include "src/correlate/sums.hpp"

namespace halocorr {

/// The datasets of a correlation that have a plane for each block, in a file or in memory.
struct StoredBlocks {
  /// Small blocks are written, and read back, several at a time.
  static constexpr Index values_at_once = Index{1} << 15;

  /// Is given arrays with the matrices of some blocks, and where one block's matrices start in
  /// them.
  using Visitor = std::function<void(const Arrays& arrays, Index offset, bool is_used)>;

  Index period = 0;
  bool has_used = false;  ///< Whether blocks may have been rejected, so that `blocks/used` exists.
  std::function<std::vector<double>(const std::string& dataset, Range blocks)> read;

  /// `arrays` are named as the datasets are, and must outlive the result.
  static StoredBlocks in(const Arrays& arrays, Index period);

  /// Visits the blocks in order, with the matrices that have these names in the group `blocks`.
  void for_each(Range blocks, std::vector<std::string> names, const Visitor& visit) const;
};

}  // namespace halocorr
