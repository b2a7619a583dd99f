#pragma once

#include <string>
#include <vector>

#include "io/text/dates.hpp"
#include "runtime/observer.hpp"

namespace halocorr {

/// Two images of a stack, by their indices.
struct Pair {
  Index reference;
  Index secondary;

  friend auto operator<=>(Pair, Pair) = default;
};

inline constexpr Index max_dates = 10000;
inline constexpr Index max_pairs = 1000000;

/// Whether the value of `--pairs` names a file, and not a rule.
bool names_pair_file(const std::string& rule);

/// The pairs that `--pairs` and `--max-days` choose among so many images. `dates` are theirs, in
/// order, or empty if they are not known. GAMMA's itab counts the images as they were listed, and
/// `listed` gives the index of each of those, if that differs.
std::vector<Pair> choose_pairs(const std::string& rule, Index images,
                               const std::vector<Date>& dates, std::optional<double> max_days,
                               Observer& observer, const std::vector<Index>& listed = {});

}  // namespace halocorr
