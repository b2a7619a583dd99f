#include "decomposition/tile_plan.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "decomposition/slot.hpp"
#include "runtime/compose.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

constexpr Index mebibyte = Index{1} << 20;
constexpr Index usual_cap = 2048 * mebibyte;
constexpr Index most_slots_ahead = 16;

/// Smaller pieces cost too many calls to the driver. Larger ones pin more memory.
constexpr Index usual_piece_bytes = 4 * mebibyte;

/// One tile is read, one computed and one written.
constexpr int slots_to_overlap = 3;

/// A tile so many times as tall as its halo may as well read it again.
constexpr Index ample_tile_per_halo = 6;

/// Larger scratch is not worth a copy for each tile in flight: its kernels fill the device alone.
constexpr Index most_own_scratch = 256 * mebibyte;

/// A tile whose input is so many times its output gives back next to nothing, as a record's does.
constexpr Index input_per_tiny_output = 200;

Index total_of(const std::vector<Index>& sizes) { return std::reduce(sizes.begin(), sizes.end()); }

class Planner {
 public:
  Planner(const TileWork& work, const Placement& placement, Index units)
      : work_(work),
        traits_(work.traits()),
        placement_(placement),
        units_(units),
        host_cap_(placement.memory_cap.value_or(usual_cap)),
        gpu_cap_(host_cap_) {
    if (placement.memory_cap) return;
    // Without a cap from the user, a large job gets what it needs to overlap its stages.
    const TilePlan best = ideal();
    const Index enough = std::max(comfortable_units(),
                                  (placement.device == Device::gpu ? 1 : 2) * traits_.halo_units);
    const TilePlan needed = costed(std::min(best.tile_units, enough),
                                   std::min(best.slots, slots_to_overlap), best.threads);
    host_cap_ = std::max(usual_cap, std::min(needed.host_bytes, placement.free_host_bytes / 2));
    gpu_cap_ = std::max(usual_cap, std::min(needed.gpu_bytes, placement.free_gpu_bytes / 2));
  }

  [[nodiscard]] TilePlan costed(Index units, int slots, int threads) const {
    const bool on_gpu = placement_.device == Device::gpu;
    const Footprint footprint = work_.footprint(placement_.device, units);
    const Index piece = piece_bytes(footprint, slots, threads);
    const bool shares = slots > 1 && footprint.scratch > most_own_scratch;
    const SlotLayout layout(footprint, shares, piece > 0);
    const Index common =
        (shares ? footprint.scratch : 0) + (on_gpu ? std::ssize(work_.constants()) : 0);
    return {units,
            slots,
            threads,
            slots * layout.host_bytes(placement_.device) + (on_gpu ? 0 : common) +
                Relay::buffers_per_thread * piece * threads +
                work_.own_bytes(placement_.device, slots * units, threads),
            slots * layout.gpu_bytes(placement_.device) + (on_gpu ? common : 0),
            shares,
            traits_.keeps_halos && slots > 1 && units < ample_tile_per_halo * traits_.halo_units,
            piece};
  }

  /// Gives up tile size, then slots, then threads, while tiles stay at least `least_units`.
  [[nodiscard]] std::optional<TilePlan> shrink(Index least_units,
                                               Range slot_counts = {1, 99}) const {
    const TilePlan best = ideal();
    for (int threads = best.threads; threads > 0; threads /= 2) {
      for (int slots = std::min<int>(best.slots, int(slot_counts.end) - 1);
           slots >= slot_counts.begin; --slots) {
        const auto plan = [&](Index units) { return costed(units, slots, threads); };
        if (!fits(plan(std::min(least_units, best.tile_units)))) continue;
        const Index most = largest(best.tile_units, [&](Index units) { return fits(plan(units)); });
        const bool rounds = most > traits_.tile_multiple && most < units_;
        return plan(rounds ? round_down(most, traits_.tile_multiple) : most);
      }
    }
    return std::nullopt;
  }

  /// A plan whose tiles are tall against their halos; or where halos are kept, and so cost little,
  /// one that overlaps its stages.
  [[nodiscard]] std::optional<TilePlan> efficient() const {
    const Index tall = std::max<Index>(1, 2 * traits_.halo_units);
    const std::optional<TilePlan> plan = shrink(tall);
    if (!traits_.keeps_halos || (plan && plan->slots >= std::min(ideal().slots, slots_to_overlap)))
      return plan;
    for (const int slots : {slots_to_overlap, 2}) {
      if (auto overlapping = shrink(std::max<Index>(1, tall / 8), {slots, slots + 1}))
        return overlapping;
    }
    return plan;
  }

  /// Adds slots, as far as they fit, so that the tiles in flight reach into the next row of chunks
  /// while those of this one are written. Otherwise decoding and writing take turns.
  [[nodiscard]] TilePlan look_ahead(const TilePlan& plan) const {
    const Index more =
        std::min(most_slots_ahead, (traits_.units_decoded_together - 1) / plan.tile_units);
    const Index slots = std::min(plan.slots + more, ceil_div(units_, plan.tile_units));
    const auto with = [&](Index count) {
      return costed(plan.tile_units, static_cast<int>(count), plan.threads);
    };
    return with(largest(slots, [&](Index count) { return fits(with(count)); }));
  }

 private:
  [[nodiscard]] bool fits(const TilePlan& plan) const {
    return plan.host_bytes <= std::min(host_cap_, placement_.free_host_bytes) &&
           plan.gpu_bytes <= std::min(gpu_cap_, placement_.free_gpu_bytes);
  }

  /// The size of a relay's buffers, or 0 if they would not be less than the inputs in flight.
  [[nodiscard]] Index piece_bytes(const Footprint& footprint, int slots, int threads) const {
    const std::vector<Index>& inputs = footprint.inputs;
    if (placement_.device == Device::cpu || traits_.least_piece_bytes == 0 || threads == 0)
      return 0;
    const Index piece =
        std::max(traits_.least_piece_bytes, std::min(usual_piece_bytes, std::ranges::max(inputs)));
    const Index in_flight = slots * total_of(inputs);
    return Relay::buffers_per_thread * piece * threads < in_flight ? piece : 0;
  }

  [[nodiscard]] Index units_in(Index budget) const {
    const auto bytes = [&](Index count) { return costed(count, 1, 0).host_bytes; };
    return largest(units_, [&](Index count) { return bytes(count) - bytes(1) <= budget; });
  }

  /// Tiles are small, because pinning memory takes time and the first tile's reading and the last
  /// one's writing overlap with nothing. But large units, such as a stack's, would share a tile's
  /// many launches and writes among too few. And tiles that pin and write next to nothing lose
  /// nothing by being larger.
  [[nodiscard]] Index comfortable_units() const {
    const Index usual = std::clamp(2 * placement_.threads, 8, 24) * mebibyte;
    const Index large = units_in(4 * usual);
    if (pins_next_to_nothing(std::min(large, ceil_div(units_, ideal_slots())))) return large;
    return std::max(units_in(usual), std::min<Index>(12, large));
  }

  [[nodiscard]] bool pins_next_to_nothing(Index units) const {
    const Footprint footprint = work_.footprint(placement_.device, units);
    return piece_bytes(footprint, ideal_slots(), placement_.threads) > 0 &&
           total_of(footprint.inputs) > input_per_tiny_output * total_of(footprint.outputs);
  }

  [[nodiscard]] int ideal_slots() const { return placement_.device == Device::gpu ? 6 : 4; }

  /// The most units that the device gets through in about a second. A stop waits for every tile in
  /// flight.
  [[nodiscard]] Index prompt_units() const {
    const double per_second = placement_.device == Device::gpu ? 5e12 : 5e9 * placement_.threads;
    return static_cast<Index>(std::clamp(per_second / std::max(1.0, traits_.operations_per_unit),
                                         1.0, static_cast<double>(units_)));
  }

  /// The plan where memory does not matter.
  [[nodiscard]] TilePlan ideal() const {
    const int slots = ideal_slots();
    const Index spread = std::max(ceil_div(units_, slots), units_in(mebibyte));
    const Index wanted =
        std::max(std::min(comfortable_units(), spread), ample_tile_per_halo * traits_.halo_units);
    const Index size =
        std::min(units_, round_up(std::min(wanted, prompt_units()), traits_.tile_multiple));
    return costed(size, static_cast<int>(std::min<Index>(slots, ceil_div(units_, size))),
                  placement_.threads);
  }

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
  TileTraits traits_;
  const Placement& placement_;
  Index units_;
  Index host_cap_;
  Index gpu_cap_;
};

/// The smallest plan, which is allowed to pass the default cap but not the user's.
TilePlan last_resort(const Planner& planner, const Placement& placement) {
  const TilePlan plan = planner.costed(1, 1, 1);
  const Index needed = std::max(plan.host_bytes, plan.gpu_bytes);
  if (placement.memory_cap && needed > *placement.memory_cap) {
    throw InputError(compose("`memory` {} is too small: one tile needs {}. Give at least that.",
                             format_bytes_below(*placement.memory_cap, needed),
                             format_bytes(needed)));
  }
  const bool host_is_short = plan.host_bytes > placement.free_host_bytes;
  if (host_is_short || plan.gpu_bytes > placement.free_gpu_bytes) {
    throw RunError(fmt::format(
        "one tile needs {}, but this rank's share of the free {} memory is {}. Run fewer ranks on "
        "a node, or ask for more memory.",
        format_bytes(needed), host_is_short ? "host" : "GPU",
        format_bytes_below(host_is_short ? placement.free_host_bytes : placement.free_gpu_bytes,
                           needed)));
  }
  return plan;
}

}  // namespace

TilePlan plan_tiles(TileWork& work, const Placement& placement, Index units, Observer& observer) {
  // No tile is longer, which keeps the sizes that are tried far from overflow.
  constexpr Index longest_tile = Index{1} << 24;
  units = std::clamp<Index>(units, 1, longest_tile);
  if (const Planner generous(work, placement, units); const auto plan = generous.efficient())
    return generous.look_ahead(*plan);
  work.economise(observer);
  // The work may now read more around each tile, which makes tall tiles matter more than many.
  const Planner planner(work, placement, units);
  if (const auto plan = planner.efficient()) return *plan;
  for (Index least_units = work.traits().halo_units; least_units > 0; least_units /= 2) {
    if (const auto plan = planner.shrink(least_units)) return *plan;
  }
  return last_resort(planner, placement);
}

int count_rounds(const TileTraits& traits, Index units, int ranks) {
  if (!traits.is_uneven || ranks == 1) return 1;
  const Index least_block =
      std::max({Index{16}, 8 * traits.halo_units, 3 * traits.units_decoded_together});
  // Powers of two, so that a scene which is half void gives each rank as many void blocks.
  return static_cast<int>(
      std::bit_floor(std::size_t(std::clamp<Index>(units / ranks / least_block, 1, 8))));
}

int count_workers(const TileWork& work, Device device, const TilePlan& plan) {
  // About so many copy as fast as memory allows. If they took every core, uploads would fall
  // behind.
  constexpr int enough_to_copy = 12;
  constexpr int busy_carriers = 4;
  if (device == Device::cpu || !work.traits().reads_plainly) return plan.threads;
  return std::max(std::min(plan.threads, enough_to_copy), plan.threads - busy_carriers);
}

}  // namespace halocorr
