#pragma once

#include <vector>

#include "runtime/exact.hpp"

namespace halocorr {

/// What one rank has finished in one attempt at a run. No two of a run's cover the same unit, so
/// they add up, and losing one only costs its work.
struct Progress {
  std::vector<Range> units;
  std::vector<Int128> sums;  ///< The accumulators of those units, in the command's own order.
};

}  // namespace halocorr
