#include "src/sar/stack_dates.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <set>

#include "io/text/stack_lists.hpp"
#include "runtime/compose.hpp"
#include "runtime/error.hpp"
#include "src/sar/stack_pairs.hpp"

namespace halocorr {
namespace {

using Dates = std::vector<std::optional<Date>>;

/// Whether every image has a date of its own.
bool tell_apart(const Dates& dates) {
  const std::set different(dates.begin(), dates.end());
  return different.size() == dates.size() && !different.contains(std::nullopt);
}

Dates named_dates(const SlcInputs& inputs) {
  Dates dates(inputs.size());
  for (Index i = 0; i < inputs.size(); ++i) dates[i] = date_in_path(inputs.image(i).name, true);
  return dates;
}

/// Those of the headers, and where a header has none that of the name.
Dates stated_dates(const SlcInputs& inputs) {
  Dates dates = named_dates(inputs);
  for (Index i = 0; i < inputs.size(); ++i) {
    if (inputs.image(i).radar.date) dates[i] = inputs.image(i).radar.date;
  }
  return dates;
}

Dates find_own_dates(const SlcInputs& inputs, Observer& observer) {
  if (auto named = dates_despite_headers(inputs, observer)) return *named;
  for (Index i = 0; i < inputs.size(); ++i) warn_of_other_date_in_name(inputs.image(i), observer);
  return stated_dates(inputs);
}

}  // namespace

std::vector<Date> dates_of_pair(const RasterInfo& info) {
  if (info.radar.plane_dates.size() == 2) return info.radar.plane_dates;
  std::vector<Date> found;
  for (const auto& part : std::filesystem::path(info.name)) {
    if (std::vector<Date> dates = find_dates(part.string()); dates.size() == 2) found = dates;
  }
  return found;
}

void warn_of_other_date_in_name(const RasterInfo& image, Observer& observer) {
  const std::optional<Date> date = image.radar.date;
  if (!date || image.bands > 1 || !date_in_path(image.name, false)) return;
  // A name may have the local date, where the header has that of Greenwich.
  if (std::ranges::any_of(find_dates(image.name),
                          [&](Date other) { return std::chrono::abs(other - *date).count() <= 1; }))
    return;
  observer.warn(
      compose("the header of {} has the date {}, which is used, but its name has another. If "
              "the name is right, give `dates`.",
              image.name, to_string(*date)));
}

void check_stack_size(Index images) {
  if (images < 2 || images > max_dates) {
    throw InputError(
        fmt::format("a stack has from 2 to {} images, not {}. Name them, or give @list.txt.",
                    max_dates, images));
  }
}

void check_date_count(Index images, const std::optional<std::vector<Date>>& given) {
  if (given && !given->empty() && std::ssize(*given) != images) {
    throw InputError(
        compose("`dates` lists {} dates for {} inputs. Give one for each, in their order.",
                given->size(), images));
  }
}

std::optional<Dates> dates_despite_headers(const SlcInputs& inputs, Observer& observer) {
  // Some processors copy the reference's header for every image that they have coregistered.
  Dates named = named_dates(inputs);
  if (tell_apart(stated_dates(inputs)) || !tell_apart(named)) return std::nullopt;
  observer.note("using the dates in the images' names, because their headers repeat a date.");
  return named;
}

std::vector<Date> sort_by_date(SlcInputs& inputs, const std::optional<std::vector<Date>>& given,
                               Observer& observer) {
  if (given && given->empty()) return {};
  const Dates found =
      given ? Dates(given->begin(), given->end()) : find_own_dates(inputs, observer);
  std::map<Date, Index> dated;
  std::string undated;
  for (Index i = 0; i < inputs.size(); ++i) {
    const std::optional<Date> date = found.at(i);
    if (!date) {
      undated = inputs.image(i).name;
    } else if (const auto [earlier, is_new] = dated.emplace(*date, i); !is_new) {
      throw InputError(
          compose("the date {} occurs twice, for {} and {}. Leave one out, or give `dates`, or "
                  "`dates` none.",
                  to_string(*date), inputs.image(earlier->second).name, inputs.image(i).name));
    }
  }
  if (!undated.empty()) {
    if (!dated.empty())
      observer.warn(
          compose("{} has no date, so the inputs keep their order. Give `dates`.", undated));
    return {};
  }
  std::vector<Date> dates;
  std::vector<Index> order;
  for (const auto& [date, index] : dated) {
    dates.push_back(date);
    order.push_back(index);
  }
  inputs.reorder(order);
  return dates;
}

}  // namespace halocorr
