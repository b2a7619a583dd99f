#pragma once

#include "decomposition/placement.hpp"
#include "decomposition/tile_work.hpp"

namespace halocorr {

/// How a rank cuts up its work. It changes speed and memory, never results.
struct TilePlan {
  Index tile_units = 1;
  int slots = 1;  ///< Tiles in flight at once.
  int threads = 1;
  Index host_bytes = 0;
  Index gpu_bytes = 0;
  bool shares_scratch = false;  ///< Whether the tiles take turns at one workspace.
  bool keeps_halos = false;     ///< Whether a tile takes its upper halo from the tile before.
  Index piece_bytes = 0;        ///< Above 0 if the input goes to the GPU through a `Relay`.
};

/// The fastest plan for a rank's `units` that keeps within its memory. If not even one unit fits,
/// throws an error that says how much it needs.
TilePlan plan_tiles(TileWork& work, const Placement& placement, Index units, Observer& observer);

/// How many blocks each rank is dealt of `units`. Uneven work needs several, and each costs a halo.
int count_rounds(const TileTraits& traits, Index units, int ranks);

/// How many of a plan's threads read and compute. The others are left to carry the tiles.
int count_workers(const TileWork& work, Device device, const TilePlan& plan);

}  // namespace halocorr
