#include "kernels/timeseries/reference.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <iterator>

#include "runtime/error.hpp"

namespace halocorr {
namespace {

/// A cell that is valid in every pair.
struct Contender {
  std::array<Index, 2> cell;
  Index outside = 0;  ///< The pairs in which it is not in the largest component.
  double coherence = 0;
  double motion = 0;  ///< The sum of its pairs, each from the earlier date to the later.
};

/// Every cell of a row. The motion of a cell that is void in any pair is NaN.
std::vector<Contender> survey_row(const PairSurvey& survey, Index row) {
  const Index cols = survey.shape.cols;
  const auto read = [&](Index raster) { return survey.read_row(raster, row); };
  std::vector<Contender> all(cols);
  const auto add_coherence = [&](Index raster, double weight) {
    const std::vector<double> values = read(raster);
    for (Index col = 0; col < cols; ++col)
      all[col].coherence += values[col] > 0 ? weight * values[col] : 0;
  };
  if (const auto common = survey.common_coherence) add_coherence(*common, 1);
  for (const PairSurvey::Entry& entry : survey.pairs) {
    const std::vector<double> phases = read(entry.phase);
    const double sign = entry.is_reversed ? -1 : 1;
    for (Index col = 0; col < cols; ++col) all[col].motion += sign * phases[col];
    if (const auto component = entry.component) {
      const std::vector<double> labels = read(*component);
      for (Index col = 0; col < cols; ++col) all[col].outside += labels[col] == 1 ? 0 : 1;
    }
    if (const auto own = entry.coherence; own && !survey.common_coherence)
      add_coherence(*own, 1 / static_cast<double>(survey.pairs.size()));
  }
  return all;
}

void add_candidates(const PairSurvey& survey, Index row, std::vector<Contender>& candidates) {
  const Index cols = survey.shape.cols;
  const std::vector<Contender> all = survey_row(survey, row);
  for (Index col = 0; col < cols; ++col) {
    if (!std::isfinite(all[col].motion)) continue;
    Contender& own = candidates.emplace_back(all[col]);
    own.cell = {row, col};
    // A lone high value may be chance.
    for (const Index beside : {col - 1, col + 1})
      own.coherence =
          std::min(own.coherence, all[std::clamp<Index>(beside, 0, cols - 1)].coherence);
  }
}

/// Looks at evenly spaced rows, and at more of them while no cell is good enough.
std::vector<Contender> search(const PairSurvey& survey) {
  const Index rows = survey.shape.rows;
  std::vector<Contender> candidates;
  std::vector<bool> is_seen(rows);
  auto step = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(ceil_div(rows, 12))));
  for (int round = 0; step > 0; ++round, step /= 2) {
    for (Index row = step / 2; row < rows; row += step) {
      if (!is_seen[row]) add_candidates(survey, row, candidates);
      is_seen[row] = true;
    }
    survey.after_sweep();
    const bool has_best = std::ranges::count(candidates, 0, &Contender::outside) > 0;
    if (has_best || (!candidates.empty() && round >= 2)) break;
  }
  return candidates;
}

/// Among the most coherent cells of the largest component, that whose motion is the most typical.
std::array<Index, 2> choose(std::vector<Contender> candidates) {
  std::vector<double> motions(candidates.size());
  std::ranges::transform(candidates, motions.begin(), &Contender::motion);
  const auto median = motions.begin() + std::ssize(motions) / 2;
  std::ranges::nth_element(motions, median);
  const Index fewest = std::ranges::min(candidates, {}, &Contender::outside).outside;
  std::erase_if(candidates, [&](const Contender& each) { return each.outside > fewest; });
  const double highest = std::ranges::max(candidates, {}, &Contender::coherence).coherence;
  std::erase_if(candidates, [&](const Contender& each) { return each.coherence < highest - 0.02; });
  return std::ranges::min(candidates, {},
                          [&](const Contender& each) { return std::abs(each.motion - *median); })
      .cell;
}

}  // namespace

std::array<Index, 2> choose_reference(const PairSurvey& survey) {
  std::vector<Contender> candidates = search(survey);
  if (!candidates.empty()) return choose(std::move(candidates));
  throw InputError(
      "no cell is valid in every pair, so none can be the reference. Leave out the pairs that "
      "cover least.");
}

void check_coherences(const PairSurvey& survey, Index row) {
  const auto check = [&](std::optional<Index> raster) {
    if (!raster) return;
    const std::vector<double> values = survey.read_row(*raster, row);
    const auto above = [&](double level) {
      return std::ranges::count_if(values, [&](double value) { return value > level; });
    };
    if (2 * above(1.001) <= above(0)) return;
    throw InputError(fmt::format(
        "the coherence is above 1 in {} of the {} cells of row {}. Is it the right raster, and "
        "unscaled?",
        above(1.001), values.size(), row));
  };
  check(survey.common_coherence);
  if (!survey.common_coherence)
    for (const PairSurvey::Entry& entry : survey.pairs) check(entry.coherence);
  survey.after_sweep();
}

bool is_all_void(Index rows, const std::function<std::vector<double>(Index)>& read_row) {
  // From the middle on, because a footprint seldom reaches the first rows.
  for (Index i = 0; i < rows; ++i) {
    if (std::ranges::any_of(read_row((rows / 2 + i) % rows),
                            [](double value) { return std::isfinite(value); }))
      return false;
  }
  return true;
}

std::optional<DatePair> find_first_gap(const std::vector<DatePair>& pairs, Index dates) {
  std::vector<std::vector<Index>> partners(dates);
  for (const DatePair pair : pairs) {
    partners.at(pair.earlier).push_back(pair.later);
    partners.at(pair.later).push_back(pair.earlier);
  }
  const auto is_paired = [](const std::vector<Index>& own) { return !own.empty(); };
  const Index first = std::ranges::find_if(partners, is_paired) - partners.begin();
  std::vector<bool> is_reached(dates);
  for (std::vector pending{first}; !pending.empty();) {
    const Index date = pending.back();
    pending.pop_back();
    if (is_reached.at(date)) continue;
    is_reached[date] = true;
    std::ranges::copy(partners[date], std::back_inserter(pending));
  }
  for (Index date = first, last = first; date < dates; ++date) {
    if (is_reached[date]) last = date;
    if (!is_reached[date] && is_paired(partners[date]))
      return DatePair{static_cast<std::int32_t>(last), static_cast<std::int32_t>(date)};
  }
  return std::nullopt;
}

}  // namespace halocorr
