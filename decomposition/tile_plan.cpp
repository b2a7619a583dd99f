#include "decomposition/tile_plan.hpp"

#include <fmt/core.h>

#include "decomposition/slot.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

constexpr Index mebibyte = Index{1} << 20;
constexpr Index default_cap = 2048 * mebibyte;
constexpr Index most_slots_ahead = 16;

class Planner {
 public:
  Planner(const TileWork& work, const Placement& placement)
      : work_(work), placement_(placement), cap_(placement.memory_cap.value_or(default_cap)) {}

  [[nodiscard]] TilePlan costed(Index units, int slots, int threads) const {
    const Device device = placement_.device;
    const SlotLayout layout(work_.footprint(device, units));
    return {units, slots, threads,
            slots * layout.host_bytes(device) + work_.own_bytes(device, slots * units, threads),
            slots * layout.gpu_bytes(device) + placement_.set_aside_gpu_bytes};
  }

  [[nodiscard]] bool fits(const TilePlan& plan) const {
    return plan.host_bytes <= std::min(cap_, placement_.free_host_bytes) &&
           plan.gpu_bytes <= std::min(cap_, placement_.free_gpu_bytes);
  }

  /// Tiles are small, because pinning memory takes time and the first tile's reading and the last
  /// one's writing overlap with nothing; but large enough that their halos are a small part.
  [[nodiscard]] TilePlan ideal(Index units) const {
    const int slots = placement_.device == Device::gpu ? 6 : 4;
    const auto bytes = [&](Index count) { return costed(count, 1, 0).host_bytes; };
    const auto units_in = [&](Index budget) {
      return largest(units, [&](Index count) { return bytes(count) - bytes(1) <= budget; });
    };
    // Large units, such as a stack's, share a tile's many launches and writes among too few.
    const Index usual = std::clamp(2 * placement_.threads, 8, 24) * mebibyte;
    const Index comfortable = std::max(units_in(usual), std::min<Index>(12, units_in(4 * usual)));
    const Index spread = std::max(ceil_div(units, slots), units_in(mebibyte));
    const Index size =
        std::min(units, std::max(std::min(comfortable, spread), 6 * work_.halo_units()));
    return costed(size, static_cast<int>(std::min<Index>(slots, ceil_div(units, size))),
                  placement_.threads);
  }

  /// Gives up tile size, then slots, then threads, while tiles stay at least `least_units`.
  [[nodiscard]] std::optional<TilePlan> shrink(const TilePlan& ideal, Index least_units) const {
    for (int threads = ideal.threads; threads > 0; threads /= 2) {
      for (int slots = ideal.slots; slots > 0; --slots) {
        const auto plan = [&](Index units) { return costed(units, slots, threads); };
        if (!fits(plan(std::min(least_units, ideal.tile_units)))) continue;
        return plan(largest(ideal.tile_units, [&](Index units) { return fits(plan(units)); }));
      }
    }
    return std::nullopt;
  }

  /// Adds slots, as far as they fit, so that the tiles in flight reach into the next row of chunks
  /// while those of this one are written. Otherwise decoding and writing take turns.
  [[nodiscard]] TilePlan look_ahead(const TilePlan& plan, Index units) const {
    const Index more =
        std::min(most_slots_ahead, (work_.units_decoded_together() - 1) / plan.tile_units);
    const Index slots = std::min(plan.slots + more, ceil_div(units, plan.tile_units));
    const auto with = [&](Index count) {
      return costed(plan.tile_units, static_cast<int>(count), plan.threads);
    };
    return with(largest(slots, [&](Index count) { return fits(with(count)); }));
  }

 private:
  /// The largest count from 1 to `most` that `holds`, or 1.
  template <typename Predicate>
  static Index largest(Index most, const Predicate& holds) {
    Index least = 1;
    while (least < most) {
      const Index middle = most - (most - least) / 2;
      if (holds(middle)) {
        least = middle;
      } else {
        most = middle - 1;
      }
    }
    return least;
  }

  const TileWork& work_;
  const Placement& placement_;
  Index cap_;
};

/// The smallest plan, which is allowed to pass the default cap but not the user's.
TilePlan last_resort(const Planner& planner, const Placement& placement) {
  const TilePlan plan = planner.costed(1, 1, 1);
  const Index needed = std::max(plan.host_bytes, plan.gpu_bytes);
  if (placement.memory_cap && needed > *placement.memory_cap) {
    throw InputError(fmt::format("--memory {} is too small: one tile needs {}. Give at least that.",
                                 format_bytes(*placement.memory_cap), format_bytes(needed)));
  }
  const bool host_is_short = plan.host_bytes > placement.free_host_bytes;
  if (host_is_short || plan.gpu_bytes > placement.free_gpu_bytes) {
    throw RunError(fmt::format(
        "one tile needs {}, but this rank's share of the free {} memory is {}. Run fewer ranks on "
        "a node, or ask for more memory.",
        format_bytes(needed), host_is_short ? "host" : "GPU",
        format_bytes(host_is_short ? placement.free_host_bytes : placement.free_gpu_bytes)));
  }
  return plan;
}

}  // namespace

TilePlan plan_tiles(TileWork& work, const Placement& placement, Index units, Observer& observer) {
  // No tile is longer, which keeps the sizes that are tried far from overflow.
  constexpr Index longest_tile = Index{1} << 24;
  units = std::clamp<Index>(units, 1, longest_tile);
  const Planner planner(work, placement);
  const Index efficient_units = std::max<Index>(1, 2 * work.halo_units());
  if (const auto plan = planner.shrink(planner.ideal(units), efficient_units))
    return planner.look_ahead(*plan, units);
  work.economise(observer);
  // The work may now read more around each tile, which makes tall tiles matter more than many.
  for (Index least_units = std::max<Index>(1, 2 * work.halo_units()); least_units > 0;
       least_units /= 2) {
    if (const auto plan = planner.shrink(planner.ideal(units), least_units)) return *plan;
  }
  return last_resort(planner, placement);
}

int count_workers(const TileWork& work, Device device, const TilePlan& plan) {
  // About so many copy as fast as memory allows. If they took every core, uploads would fall
  // behind.
  constexpr int enough_to_copy = 12;
  constexpr int busy_carriers = 4;
  if (device == Device::cpu || !work.reads_plainly()) return plan.threads;
  return std::max(std::min(plan.threads, enough_to_copy), plan.threads - busy_carriers);
}

}  // namespace halocorr
