#pragma once

#include <memory>

#include "io/raster/raster_reader.hpp"

namespace halocorr {

/// Some of the bytes that a raster's rows make when they are put end to end.
struct FlatPart {
  std::shared_ptr<RasterReader> reader;
  Range bytes;

  static FlatPart all_of(std::shared_ptr<RasterReader> reader);
};

/// A raster as `info` describes it, whose rows are the bytes of `parts`, one after another. It
/// joins the files of a record, and gives an array of captures the shape of one unbroken record.
/// Bytes beyond the raster's end are left out.
std::unique_ptr<RasterReader> make_flat_reader(RasterInfo info, std::vector<FlatPart> parts);

}  // namespace halocorr
