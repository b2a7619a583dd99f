#pragma once

#include "kernels/unwrapping/unwrapping.hpp"
#include "src/sar/extended_result.hpp"

namespace halocorr {

/// The planes that an earlier result of `unwrap` has solved. One is used again only if the checksum
/// of all that went into it is the same.
class KnownPlanes {
 public:
  /// It knows none.
  KnownPlanes() = default;

  /// `layers` are those of the pairs.
  KnownPlanes(const ExtendedResult& earlier, const std::vector<Pair>& pairs,
              const std::vector<Date>& dates, std::span<const Layer> layers, Shape shape);

  [[nodiscard]] bool has(Index plane, std::uint32_t checksum) const {
    const auto known = planes_.find(plane);
    return known != planes_.end() && known->second.checksum == checksum;
  }

  /// Reads the plane of each layer, on any thread.
  [[nodiscard]] UnwrapFigures read(Index plane, const std::vector<Bytes>& layers) const;

 private:
  struct Known {
    std::uint32_t checksum;
    std::vector<ScratchPlane> layers;
  };

  std::map<Index, Known> planes_;
};

}  // namespace halocorr
