#include "src/sar/timeseries/inputs.hpp"

#include <map>
#include <set>

#include "io/files/file.hpp"
#include "io/raster/derived_readers.hpp"
#include "kernels/timeseries/reference.hpp"
#include "runtime/compose.hpp"
#include "src/sar/coherence/layout.hpp"
#include "src/sar/companions.hpp"
#include "src/sar/link/layout.hpp"
#include "src/sar/stack_dates.hpp"
#include "src/sar/stack_layout.hpp"
#include "src/sar/unwrap/work.hpp"

namespace halocorr {

UnwrappedPairs::UnwrappedPairs(const std::vector<RasterSource>& inputs,
                               const std::vector<RasterSource>& coherences,
                               const AreaChoice& choice, Observer& observer) {
  allow_many_open_files();
  std::vector<std::optional<EarlierResult>> results;
  std::vector<ReaderPointer> rasters;
  for (const RasterSource& source : inputs) {
    results.push_back(
        EarlierResult::open(source, {"unwrap", "coherence", "stack", "filter", "link"}));
    rasters.push_back(results.back() ? nullptr : open_raster(source, SampleKind::real));
  }
  if (std::ranges::all_of(results, std::logical_not())) {
    area_ = CommonArea(rasters, {}, choice, observer);
  } else if (choice.bounds || choice.is_union) {
    throw InputError(compose("`bounds` and `extent` are for rasters. A result keeps its grid."));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<EarlierResult>& result = results[i];
    result ? add_result(*result, observer) : add_raster(area_.fit(std::move(rasters[i])), observer);
    if (i == 0) result_ = result;
  }
  if (entries_.empty())
    throw InputError("no unwrapped pair is given. Name a result of unwrap, or rasters.");
  add_coherences(coherences, observer);
  number_dates();
  check_wavelengths();
}

void UnwrappedPairs::add_result(const EarlierResult& result, Observer& observer) {
  if (result.command() != "unwrap") {
    throw InputError(
        compose("{} is a result of {}, whose phase is wrapped. Run unwrap on it first.",
                result.path(), result.command()));
  }
  const auto own = plane_dates_in(
      [&](const char* key) { return std::optional(find_text(result.attributes(), key)); });
  if (own.size() == 2) pair_dates_.push_back({own[0], own[1]});
  for (const Pair pair : result.dates().empty() ? std::vector<Pair>() : result.pairs())
    pair_dates_.push_back({result.dates()[pair.reference], result.dates()[pair.secondary]});
  const std::shared_ptr phases = result.planes(unwrap_layers::unwrapped);
  const Index count = phases->info().planes;
  if (std::ssize(pair_dates_) != std::ssize(entries_) + count) {
    throw InputError(
        compose("{} has no dates, so its pairs have no place in time. Give the images "
                "dates in the first step, with `dates` or in their names.",
                result.path()));
  }
  const std::shared_ptr labels = result.planes(unwrap_layers::component);
  const std::shared_ptr coherences =
      result.has(layer_names::coherence) ? result.planes(layer_names::coherence) : nullptr;
  for (Index plane = 0; plane < count; ++plane) {
    const auto add = [&](const auto& planes) {
      return rasters_.add(make_plane_reader(planes, plane), observer);
    };
    entries_.push_back({{}, add(phases), add(labels)});
    if (coherences) entries_.back().coherence = add(coherences);
  }
  if (!result.has(link_layers::temporal_coherence) || common_coherence_) return;
  common_coherence_ = rasters_.add(result.planes(link_layers::temporal_coherence), observer);
  is_temporal_ = true;
}

void UnwrappedPairs::add_raster(ReaderPointer raster, Observer& observer) {
  const Index phase = rasters_.add(std::move(raster), observer);
  const std::vector<Date> dates = dates_of_pair(rasters_.info(phase));
  if (dates.empty()) {
    throw InputError(
        compose("{} does not say which pair it is. Put both dates into its name, as in "
                "20180106_20180130.tif.",
                rasters_.info(phase).name));
  }
  entries_.push_back({{}, phase});
  pair_dates_.push_back({dates[0], dates[1]});
}

void UnwrappedPairs::add_coherences(const std::vector<RasterSource>& sources, Observer& observer) {
  if (sources.empty()) return;
  if (sources.size() != 1 && sources.size() != entries_.size()) {
    throw InputError(
        compose("`coherence` gives {} rasters for {} pairs. Give one for each, or one for all.",
                sources.size(), entries_.size()));
  }
  common_coherence_.reset();
  is_temporal_ = false;
  std::map<std::pair<Date, Date>, std::size_t> waiting;
  for (std::size_t i = 0; i < entries_.size(); ++i)
    waiting.emplace(std::minmax(pair_dates_[i][0], pair_dates_[i][1]), i);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const RasterSource source =
        with_fallback(sources[i], area_.unmapped_shape().value_or(shape()), SampleType::float32);
    const Index raster = rasters_.add(area_.fit(open_raster(source, SampleKind::real)), observer);
    if (sources.size() == 1) {
      common_coherence_ = raster;
      return;
    }
    const std::vector<Date> dates = dates_of_pair(rasters_.info(raster));
    const DatesOfPair own = dates.empty() ? pair_dates_[i] : DatesOfPair{dates[0], dates[1]};
    const auto match = waiting.extract(std::minmax(own[0], own[1]));
    if (!match) {
      throw InputError(
          compose("`coherence` {} is of {}_{}, which is not among the pairs or has one already.",
                  sources[i].name, to_string(own[0]), to_string(own[1])));
    }
    entries_[match.mapped()].coherence = raster;
  }
}

void UnwrappedPairs::number_dates() {
  std::set<Date> all;
  for (const DatesOfPair& both : pair_dates_) all.insert(both.begin(), both.end());
  dates_.assign(all.begin(), all.end());
  if (std::ssize(dates_) > max_dates)
    throw InputError(
        compose("the pairs have {} dates. Give at most {}.", dates_.size(), max_dates));
  std::map<Pair, Index> seen;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const auto index_of = [&](Date date) {
      return std::ranges::lower_bound(dates_, date) - dates_.begin();
    };
    Entry& entry = entries_[i];
    entry.pair = {index_of(pair_dates_[i][0]), index_of(pair_dates_[i][1])};
    const std::string& name = rasters_.info(entry.phase).name;
    if (entry.pair.reference == entry.pair.secondary)
      throw InputError(
          compose("{} pairs a date with itself: {}. Leave it out.", name, name_of(entry)));
    if (const auto [earlier, is_new] = seen.emplace(entry.pair, entry.phase); !is_new) {
      throw InputError(compose("the pair {} is given twice, by {} and {}. Leave one out.",
                               name_of(entry), rasters_.info(earlier->second).name, name));
    }
  }
}

void UnwrappedPairs::check_wavelengths() const {
  const std::optional<double> first = rasters_.radar().wavelength;
  for (const Entry& entry : entries_) {
    const RasterInfo& info = rasters_.info(entry.phase);
    if (!first || std::abs(info.radar.wavelength.value_or(*first) / *first - 1) < 1e-3) continue;
    throw InputError(
        compose("{} has a wavelength of {} m, and an earlier input {} m. Give pairs of one radar.",
                info.name, info.radar.wavelength.value_or(0), *first));
  }
}

std::string UnwrappedPairs::name_of(const Entry& entry) const {
  return halocorr::name_of(entry.pair, dates_);
}

bool UnwrappedPairs::has_coherence() const {
  return common_coherence_ || std::ranges::any_of(entries_, [](const Entry& each) {
           return each.coherence.has_value();
         });
}

std::vector<std::string> UnwrappedPairs::files() const {
  std::vector<std::string> files = rasters_.files();
  std::set<std::string> seen;
  std::erase_if(files, [&](const std::string& file) { return !seen.insert(file).second; });
  return files;
}

void UnwrappedPairs::drop_void_pairs(Observer& observer) {
  std::vector<std::string> dropped;
  std::erase_if(entries_, [&](const Entry& entry) {
    RasterReader& reader = rasters_.reader(entry.phase);
    const bool is_void = is_all_void(shape().rows, [&](Index row) {
      return read_values(reader, {{row, row + 1}, {0, shape().cols}});
    });
    reader.release_cache();
    if (is_void) dropped.push_back(name_of(entry));
    return is_void;
  });
  if (entries_.empty()) throw InputError("every pair is all void, so there is nothing to solve.");
  if (dropped.empty()) return;
  observer.warn(compose(
      "the pair {}{} all void, and left out. A date that has no other pair is NaN.", dropped[0],
      dropped.size() == 1 ? " is" : compose(" and {} more are", dropped.size() - 1).marked()));
}

std::optional<std::string> find_gap(const std::vector<Pair>& pairs,
                                    const std::vector<Date>& dates) {
  std::vector<DatePair> ends;
  for (const Pair pair : pairs) {
    const auto [earlier, later] = std::minmax(pair.reference, pair.secondary);
    ends.push_back({static_cast<std::int32_t>(earlier), static_cast<std::int32_t>(later)});
  }
  const std::optional<DatePair> gap = find_first_gap(ends, std::ssize(dates));
  if (!gap) return std::nullopt;
  return "no chain of pairs leads from " + to_string(dates[gap->earlier]) + " to " +
         to_string(dates[gap->later]);
}

}  // namespace halocorr
