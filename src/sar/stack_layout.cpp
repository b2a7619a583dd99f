#include "src/sar/stack_layout.hpp"

#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"

namespace halocorr {
namespace {

Constant time_along(const char* name, std::size_t axis, const std::vector<Date>& dates) {
  std::vector<Index> days(dates.size());
  std::ranges::transform(dates, days.begin(),
                         [](Date date) { return date.time_since_epoch().count(); });
  return {name,
          {axis},
          days,
          {{"standard_name", "time"},
           {"units", "days since 1970-01-01"},
           {"calendar", "proleptic_gregorian"}},
          true};
}

/// Names `coordinates` in every dataset along the axis, apart from those that they name.
void declare_coordinates(ResultLayout& layout, std::size_t axis, const std::string& coordinates) {
  for (Layer& layer : layout.layers) {
    if (std::ranges::count(layer.axes, axis) > 0)
      layer.attributes.emplace_back("coordinates", coordinates);
  }
  for (Constant& constant : layout.constants) {
    if (!constant.is_derived && std::ranges::count(constant.axes, axis) > 0)
      constant.attributes.emplace_back("coordinates", coordinates);
  }
}

}  // namespace

void add_dates(ResultLayout& layout, std::size_t axis, const std::vector<Date>& dates) {
  if (dates.empty()) return;
  std::vector<std::string> names(dates.size());
  std::ranges::transform(dates, names.begin(), [](Date date) { return to_string(date); });
  layout.constants.push_back({"dates", {axis}, names});
  layout.constants.push_back(time_along("time", axis, dates));
  declare_coordinates(layout, axis, "time");
}

void add_pairs(ResultLayout& layout, const std::vector<Pair>& pairs,
               const std::vector<Date>& dates) {
  constexpr std::size_t pair_axis = 2;
  const std::size_t role_axis = layout.axes.size();
  layout.axes.push_back(
      {"role", 2, 0, 1, {{"long_name", "0 for the reference, 1 for the secondary"}}});
  std::vector<Index> indices;
  for (const Pair pair : pairs) indices.insert(indices.end(), {pair.reference, pair.secondary});
  layout.constants.push_back(
      {"pairs", {pair_axis, role_axis}, indices, {{"long_name", "indices of each pair's inputs"}}});
  if (dates.empty()) return;

  layout.axes.push_back({"date", std::ssize(dates)});
  add_dates(layout, role_axis + 1, dates);
  std::vector<std::string> both;
  std::vector<std::string> names;
  std::vector<Date> references;
  std::vector<Date> secondaries;
  for (const Pair pair : pairs) {
    both.push_back(to_string(references.emplace_back(dates[pair.reference])));
    both.push_back(to_string(secondaries.emplace_back(dates[pair.secondary])));
    names.push_back(name_of(pair, dates));
  }
  layout.constants.insert(layout.constants.end(),
                          {{"pair_dates", {pair_axis, role_axis}, both},
                           {"pair_name", {pair_axis}, names, {}, true},
                           time_along("reference_time", pair_axis, references),
                           time_along("secondary_time", pair_axis, secondaries)});
  declare_coordinates(layout, pair_axis, "pair_name reference_time secondary_time");
}

std::string name_of(Pair pair, const std::vector<Date>& dates) {
  const auto text = [&](Index i) {
    return dates.empty() ? std::to_string(i) : to_string(dates.at(i));
  };
  return text(pair.reference) + "_" + text(pair.secondary);
}

double require_wavelength(const RasterSet& rasters, std::optional<double> given) {
  if (given) check_range("wavelength", *given, 1e-3, 10);
  if (const std::optional<double> stated = rasters.radar().wavelength) return *stated;
  if (given) return *given;
  throw InputError(
      compose("{} states no wavelength, which turns phase into metres. Give `wavelength`; "
              "Sentinel-1's is 0.05546576.",
              rasters.info(0).name));
}

void supply_wavelength(ResultLayout& layout, std::optional<double> metres, Observer& observer) {
  if (!metres) return;
  check_range("wavelength", *metres, 1e-3, 10);
  const auto stated =
      std::ranges::find(layout.attributes, "wavelength", &Attributes::value_type::first);
  if (stated == layout.attributes.end()) {
    layout.attributes.emplace_back("wavelength", *metres);
  } else if (std::abs(std::get<double>(stated->second) / *metres - 1) > 1e-3) {
    observer.warn(compose("`wavelength` {} is not used, because the inputs state {}.", *metres,
                          to_string(stated->second)));
  }
}

}  // namespace halocorr
