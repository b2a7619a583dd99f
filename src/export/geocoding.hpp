#pragma once

#include "io/raster/sampled_reader.hpp"
#include "src/export.hpp"

namespace halocorr {

/// Finds, through GDAL, the cell of a layer in which each pixel of a map lies.
class Geocoder {
 public:
  Geocoder(const Geocoding& request, const RasterInfo& layer, Observer& observer);

  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }

  /// A plane of the layer, on the map.
  [[nodiscard]] ReaderPointer put_on_map(ReaderPointer plane) const;

 private:
  std::vector<std::string> files_;
  Sampling sampling_;
};

}  // namespace halocorr
