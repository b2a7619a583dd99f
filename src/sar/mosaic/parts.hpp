#pragma once

#include "src/sar/common_area.hpp"
#include "src/sar/earlier_result.hpp"

namespace halocorr {

/// The results that a mosaic joins. Making one refuses those that do not belong together.
struct MosaicParts {
  MosaicParts(const std::vector<std::string>& paths, Observer& observer);

  [[nodiscard]] ResultLayout layout() const;

  std::vector<EarlierResult> results;
  std::vector<std::string> layers;  ///< The first says which cells are valid.
  RasterSet rasters;                ///< Each layer of the first result, then of the second...
  MapArea area;                     ///< Of the mosaic.
  std::vector<Box> places;          ///< Within that.
};

}  // namespace halocorr
