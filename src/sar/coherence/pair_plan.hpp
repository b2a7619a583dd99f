#pragma once

#include "src/coherence.hpp"
#include "src/sar/stack_pairs.hpp"

namespace halocorr {

/// Which coherences a run of `coherence` or `stack` needs, and where each comes from.
struct PairPlan {
  std::vector<Pair> pairs;  ///< Those of the result.

  /// For each of them, its plane in the result that is extended, if it has one. May be empty.
  std::vector<std::optional<Index>> reused;

  /// The first date after an event, or 0. The pairs of consecutive dates up to it are needed too.
  Index after_event = 0;

  [[nodiscard]] bool is_reused(Index pair) const {
    return pair < std::ssize(reused) && reused[pair].has_value();
  }

  [[nodiscard]] Index count_reused() const {
    return std::ranges::count_if(reused, [](auto plane) { return plane.has_value(); });
  }

  /// The place among `pairs` of the pair from `date` to the next, if it is there.
  [[nodiscard]] std::optional<Index> consecutive(Index date) const {
    const auto found = std::ranges::find(pairs, Pair{date, date + 1});
    return found == pairs.end() ? std::nullopt : std::optional(found - pairs.begin());
  }

  /// For each image, whether it is read. The last is read if no other is.
  [[nodiscard]] std::vector<bool> images_used(Index images, LayerChoice layers) const {
    std::vector<bool> used(images, layers.dispersion);
    for (Index i = 0; i < std::ssize(pairs); ++i) {
      if (!is_reused(i)) used[pairs[i].reference] = used[pairs[i].secondary] = true;
    }
    for (Index date = 0; date < after_event; ++date) {
      if (!consecutive(date)) used[date] = used[date + 1] = true;
    }
    if (std::ranges::count(used, true) == 0) used.back() = true;
    return used;
  }
};

}  // namespace halocorr
