#pragma once

#include "decomposition/tile_work.hpp"
#include "kernels/match/match.hpp"

namespace halocorr {

/// Work whose tiles have two inputs: samples of pictures, and all the objects. So a tile has all
/// that it needs on its device, and the cap on memory counts it.
class SearchWork : public TileWork {
 protected:
  explicit SearchWork(const ObjectSet& objects) : objects_(objects) {}

  [[nodiscard]] const ObjectSet& objects() const { return objects_; }
  [[nodiscard]] Index object_bytes() const { return std::ssize(std::as_bytes(objects_.samples())); }

  /// The objects, and the hits that tiles of so many positions in all hand over at once.
  [[nodiscard]] Index search_bytes(Index positions) const {
    constexpr Index most_tiles = 6;
    return object_bytes() + std::min(positions, most_tiles * hits_at_once) * Index{sizeof(Hit)};
  }

  [[nodiscard]] Job copy_objects(const Tile& tile) const {
    return [this, to = tile.inputs.at(1)] {
      std::ranges::copy(std::as_bytes(objects_.samples()), to.begin());
    };
  }

  [[nodiscard]] static const double* objects_of(const Tile& tile) {
    return reinterpret_cast<const double*>(tile.inputs.at(1).data());
  }

 private:
  const ObjectSet& objects_;
};

}  // namespace halocorr
