#include "kernels/match/shortlists.hpp"

#include <cmath>
#include <tuple>

namespace halocorr {

std::optional<Wish> Shortlists::wish(Index object, Index row) const {
  const std::optional<Hit>& last = lists_.at(object).last;
  const bool is_earlier = last && last->row < row;
  if (threshold_) {
    if (is_earlier) return std::nullopt;
    return Wish{worst_cost_within(metric_, *threshold_)};
  }
  const double worst = last ? cost_of(metric_, last->score) : HUGE_VAL;
  if (!is_earlier) return Wish{worst, length_};
  // From here on a tie loses, and nothing beats a copy.
  if (last->score == (metric_ == Metric::zncc ? 1 : 0)) return std::nullopt;
  return Wish{std::nextafter(worst, -HUGE_VAL), length_};
}

void Shortlists::take(Index object, std::span<const Hit> hits) {
  List& list = lists_.at(object);
  for (const Hit& hit : hits) {
    if (list.last && !precedes(hit, *list.last)) continue;
    list.hits.push_back(hit);
    if (std::ssize(list.hits) - length_ >= length_ / 2) shorten(list);
  }
}

void Shortlists::finish() {
  for (List& list : lists_) shorten(list);
}

void Shortlists::clear() { std::ranges::fill(lists_, List{}); }

bool Shortlists::precedes(const Hit& one, const Hit& other) const {
  if (!threshold_ && one.score != other.score)
    return cost_of(metric_, one.score) < cost_of(metric_, other.score);
  return std::tie(one.row, one.col) < std::tie(other.row, other.col);
}

void Shortlists::shorten(List& list) const {
  std::ranges::sort(list.hits, [&](const Hit& a, const Hit& b) { return precedes(a, b); });
  if (std::ssize(list.hits) < length_) return;
  list.hits.resize(length_);
  list.last = list.hits.back();
}

}  // namespace halocorr
