#pragma once

#include <memory>

#include "io/raster/raster_reader.hpp"

// Rasters whose samples are worked out from those of others as they are read. Where samples become
// NaN, whole numbers are first widened to a floating-point type that holds them.

namespace halocorr {

using ReaderPointer = std::unique_ptr<RasterReader>;

struct Scaling {
  double scale = 1;
  double offset = 0;

  friend bool operator==(Scaling, Scaling) = default;
};

/// One of the planes that `open_planes` has opened. All of them share that reader and its file.
ReaderPointer make_plane_reader(std::shared_ptr<RasterReader> planes, Index plane);

/// A box of a raster. The box may reach beyond the raster, and is NaN there.
ReaderPointer make_box_reader(ReaderPointer samples, Box box);

/// The same samples under another name or grid.
ReaderPointer make_renamed_reader(ReaderPointer samples, RasterInfo info);

/// A raster of floating-point samples that are all NaN. It reads no file.
ReaderPointer make_void_reader(RasterInfo info);

/// A real raster as float64 `stored * scale + offset`; or itself, if that changes nothing.
ReaderPointer make_scaled_reader(ReaderPointer stored, Scaling scaling);

/// The complex raster that has these two parts.
ReaderPointer make_complex_reader(ReaderPointer real, ReaderPointer imaginary,
                                  const std::string& format);

/// `samples`, with NaN wherever `mask` is zero or has no value.
ReaderPointer make_masked_reader(ReaderPointer samples, ReaderPointer mask);

/// A real raster, with NaN in place of the values for which `is_valid` is false.
ReaderPointer make_screened_reader(ReaderPointer samples, std::function<bool(double)> is_valid);

/// A uint8 mask that keeps the samples where all `masks` are non-zero and all `exclusions` are
/// zero. A raster that has no value at a sample excludes it. All have one shape.
ReaderPointer combine_masks(std::vector<ReaderPointer> masks,
                            std::vector<ReaderPointer> exclusions);

}  // namespace halocorr
