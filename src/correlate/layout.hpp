#pragma once

#include "io/result/result_layout.hpp"
#include "src/correlate/correlate.hpp"

namespace halocorr {

/// The result of a record with `samples` in each channel, which a live stream does not know. The
/// axes whose length depends on that come last, from `block` on, and so do their layers.
ResultLayout correlation_layout(const CorrelateRequest& request, std::optional<Index> samples);

/// The same layout as releases before /allan wrote it.
ResultLayout without_allan(ResultLayout layout);

Attributes length_attributes(const CorrelationParameters& parameters, Index samples);

}  // namespace halocorr
