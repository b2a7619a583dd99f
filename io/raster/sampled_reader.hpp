#pragma once

#include "io/raster/derived_readers.hpp"
#include "io/raster/map_area.hpp"

// Rasters that take each of their pixels from the nearest of another. Nothing is interpolated.

namespace halocorr {

/// Which pixel of a source each pixel of a map area takes.
struct Sampling {
  MapArea area;
  Box source;  ///< All of the source that is used. A reader holds it in memory.

  /// For some pixels of a row, sets their indices within `source`, counted row by row, or -1 for
  /// none. Any thread may call it.
  std::function<void(Index row, Range cols, std::span<Index> indices)> locate;

  /// The index of the pixel at a position in the source, or -1.
  [[nodiscard]] static Index index_in(Box source, double row, double col);
};

/// For a source that is itself on a map. `source` is empty if it lies outside the area.
Sampling sampling_between(const MapArea& source, const MapArea& area);

/// Pixels without a source are NaN, or else the no-data value, or else the whole number `outside`.
ReaderPointer make_sampled_reader(ReaderPointer source, Sampling sampling, double outside);

}  // namespace halocorr
