#pragma once

#include "kernels/match/match.hpp"
#include "src/in_memory/call.hpp"

namespace halocorr::in_memory {

/// The options of `halocorr match`.
struct MatchParameters {
  Metric metric = Metric::reldiff;
  std::optional<double> threshold;  ///< All positions that are strictly better, or perfect.
  bool first = false;               ///< Of those, only each object's first.
  Index best = 1;                   ///< Without a threshold, so many of each object's best.
  Index min_distance = 0;           ///< None that has a better one within so many rows and columns.
  bool maps = false;  ///< Adds the result `score/N` for each object that fits the picture.
};

/// The hits of each object, with the bits and in the order of `halocorr match`.
std::vector<std::vector<Hit>> find_objects(Call& call, const Array& picture,
                                           const std::vector<Array>& objects,
                                           const MatchParameters& parameters);

}  // namespace halocorr::in_memory
