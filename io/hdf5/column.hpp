#pragma once

#include <memory>

#include "io/hdf5/contents.hpp"
#include "io/raster/raster_reader.hpp"

namespace halocorr {

/// A dataset of one dimension, as a raster of one column.
std::unique_ptr<RasterReader> open_hdf5_column(const std::string& path, const DatasetEntry& entry);

}  // namespace halocorr
