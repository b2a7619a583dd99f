#pragma once

#include <array>
#include <optional>

namespace halocorr {

/// Which part of the map is used, where the inputs lie on one lattice.
struct AreaChoice {
  bool is_union = false;  ///< All that any input covers, and not only what all cover.
  std::optional<std::array<double, 4>> bounds;  ///< West, south, east and north.
  bool in_degrees = false;  ///< Whether the bounds are longitudes and latitudes, on any map.
};

}  // namespace halocorr
