#pragma once

#include "runtime/stream.hpp"
#include "runtime/view.hpp"

namespace halocorr::perf {

struct PlainMatch {
  View2D<const float> picture;
  View2D<const float> object;
  View2D<float> map;
};

/// The obvious `reldiff` map: one thread for each position divides and adds in `Real`.
template <typename Real>
void plain_reldiff(const Stream& stream, const PlainMatch& job);

}  // namespace halocorr::perf
