#pragma once

#include <vector>

#include "runtime/geometry.hpp"

namespace halocorr {

/// Work, in units, as ascending ranges that do not overlap.
using Ranges = std::vector<Range>;

Index total_size(const Ranges& ranges);

/// What is left of `all` without `skipped`, which may overlap and come in any order.
Ranges without(Range all, Ranges skipped);

/// One rank's consecutive part of `work`. Parts differ by at most one unit, so a rank goes without
/// only when there are fewer units than ranks.
Ranges share_of(const Ranges& work, int rank, int ranks);

}  // namespace halocorr
