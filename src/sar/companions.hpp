#pragma once

#include "src/run/raster_set.hpp"
#include "src/sar/common_area.hpp"

// Rasters that go with a command's main inputs, such as masks.

namespace halocorr {

/// Describes the file so, if it has no header and the user has not described it.
RasterSource with_fallback(RasterSource source, Shape shape, SampleType type);

/// Adds one raster that keeps what all `masks` keep and no exclusion marks, and returns its index.
/// It adds their names to `attributes`, and how they were read. Those that lie on another map grid
/// are sampled at the nearest pixel.
std::optional<Index> add_masks(RasterSet& rasters, const std::vector<RasterSource>& masks,
                               const std::vector<RasterSource>& exclusions, Attributes& attributes,
                               Observer& observer, const CommonArea& area = {});

}  // namespace halocorr
