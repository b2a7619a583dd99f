#include "src/sar/mosaic/parts.hpp"

#include <numeric>

#include "io/files/file.hpp"
#include "io/files/paths.hpp"
#include "runtime/compose.hpp"
#include "runtime/text.hpp"
#include "src/sar/coherence/layout.hpp"
#include "src/sar/link/layout.hpp"
#include "src/sar/stack_layout.hpp"

namespace halocorr {
namespace {

EarlierResult open_part(const std::string& path) {
  if (!is_regular_file(path)) File::open_to_read(path);
  const auto result = EarlierResult::open({path}, {});
  const std::string command = result ? result->command() : "";
  if (command == "unwrap" || command == "timeseries") {
    throw InputError(
        compose("{} is a result of {}, and the cycles of separately unwrapped parts are unrelated. "
                "Join the wrapped results, and unwrap the mosaic.",
                path, command));
  }
  if (!result ||
      std::ranges::count(std::array{"coherence", "stack", "filter", "link"}, command) == 0)
    throw InputError(path + " is not a result of coherence, stack, filter or link.");
  return *result;
}

/// The datasets that have a value for each cell.
std::vector<std::string> layers_in(const EarlierResult& result) {
  const Shape cells = result.cell_grid().cells();
  std::vector<std::string> names;
  for (const DatasetEntry& entry : result.contents().datasets) {
    const std::vector<Index>& sides = entry.shape;
    if (entry.type && entry.type != SampleType::int64 && entry.path.rfind('/') == 0 &&
        sides.size() >= 2 && Shape{sides.end()[-2], sides.back()} == cells)
      names.push_back(entry.path.substr(1));
  }
  for (const char* name : {layer_names::dispersion, layer_names::amplitude_reference,
                           layer_names::coherence, layer_names::interferogram, link_layers::phase})
    std::ranges::stable_partition(names, [&](const std::string& each) { return each == name; });
  if (names.empty()) result.refuse_damaged("the list of layers");
  return names;
}

/// What must be the same in all parts, in words.
std::vector<std::pair<std::string, std::vector<std::string>>> facts_of(
    const EarlierResult& result) {
  std::vector<std::string> dates(result.dates().size());
  std::ranges::transform(result.dates(), dates.begin(), [](Date date) { return to_string(date); });
  std::vector<std::string> pairs(result.pairs().size());
  std::ranges::transform(result.pairs(), pairs.begin(),
                         [&](Pair pair) { return name_of(pair, result.dates()); });
  std::vector<std::pair<std::string, std::vector<std::string>>> facts{
      {"command", {result.command()}},
      {"date", dates},
      {"pair", pairs},
      {"layer", layers_in(result)}};
  for (const char* name :
       {"reference_date", "secondary_date", "looks", "ministack_dates", "event"}) {
    const AttributeValue* const value = find_value(result.attributes(), name);
    facts.push_back({name, {value == nullptr ? "none" : to_string(*value)}});
  }
  return facts;
}

void check_alike(const EarlierResult& first, const EarlierResult& other) {
  const auto wanted = facts_of(first);
  const auto found = facts_of(other);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const auto& [kind, ours] = wanted[i];
    const std::vector<std::string>& theirs = found[i].second;
    if (ours == theirs) continue;
    const auto [a, b] = std::ranges::mismatch(ours, theirs);
    throw InputError(
        compose("{} has the {} {} where {} has {}. The parts of a mosaic need the same {}s.",
                first.path(), kind, a == ours.end() ? "none" : printable(*a), other.path(),
                b == theirs.end() ? "none" : printable(*b),
                kind.ends_with('s') ? kind.substr(0, kind.size() - 1) : kind));
  }
}

/// The parameters that all parts have alike.
void pass_on_parameters(const std::vector<EarlierResult>& results, ResultLayout& layout) {
  constexpr std::array own{"command", "device",  "format_version", "halocorr_version", "history",
                           "region",  "extends", "keep_state",     "mosaic_of"};
  for (const auto& [name, value] : results[0].attributes()) {
    const auto has_it = [&](const EarlierResult& each) {
      const AttributeValue* const other = find_value(each.attributes(), name);
      return other != nullptr && *other == value;
    };
    if (std::ranges::count(own, name) == 0 && !name.starts_with("input") &&
        !name.starts_with("_") && std::ranges::all_of(results, has_it))
      results[0].pass_on(name, layout);
  }
}

}  // namespace

MosaicParts::MosaicParts(const std::vector<std::string>& paths, Observer& observer) {
  allow_many_open_files();
  if (paths.empty()) throw InputError("a mosaic needs at least one result.");
  std::vector<NamedArea> areas;
  for (const std::string& path : paths) {
    const EarlierResult& result = results.emplace_back(open_part(path));
    check_alike(results[0], result);
    layers = layers_in(result);
    for (Index i = 0; i < std::ssize(layers); ++i) {
      const RasterInfo& info = rasters.info(rasters.add_unchecked(result.planes(layers[i])));
      const Encoding& encoding = info.encoding;
      if (info.planes != rasters.info(i).planes) {
        throw InputError(compose("{} has {} planes, but {} has {}.", rasters.info(i).name,
                                 rasters.info(i).planes, info.name, info.planes));
      }
      if (encoding.type != rasters.info(i).encoding.type || encoding.big_endian ||
          (i == 0 && part_of(encoding.type) != SampleType::float32))
        result.refuse_damaged("/" + layers[i]);
    }
    const RasterInfo& info = rasters.info(rasters.size() - 1);
    const std::optional<MapArea> own = area_of(info);
    if (!own) throw InputError(path + " does not lie on a map, so it has no place in a mosaic.");
    areas.push_back({path, *own});
    const double wavelength = rasters.radar().wavelength.value_or(1);
    if (std::abs(info.radar.wavelength.value_or(wavelength) / wavelength - 1) > 1e-3) {
      throw InputError(compose("{} has a wavelength of {} m, and an earlier input {} m.", path,
                               info.radar.wavelength.value_or(0), wavelength));
    }
  }
  places = places_on_one_lattice(
      areas, compose("The cells of a mosaic must line up. If the samples do, start each part on a "
                     "corner of the first one's cells, with `region` or `bounds`.")
                 .marked());
  const Box all = std::accumulate(places.begin(), places.end(), places[0], box_around);
  check_raster_shape("the mosaic", all.shape());
  area = area_of(areas[0].area.grid, all);
  for (Box& place : places) place = seen_from(all, place);
  observer.note(compose("using the {} cells around the {} part{}: {} (W,S,E,N).",
                        to_string(area.shape), paths.size(), paths.size() == 1 ? "" : "s",
                        to_string(bounds_of(area))));
}

ResultLayout MosaicParts::layout() const {
  const EarlierResult& first = results[0];
  std::vector<Layer> all;
  std::vector<Axis> axes;
  for (Index i = 0; i < std::ssize(layers); ++i) {
    const RasterInfo& info = rasters.info(i);
    Layer& layer = all.emplace_back(Layer{layers[i], info.encoding.type, {0, 1}});
    for (const auto& each : read_hdf5_attributes(first.path(), layers[i])) {
      if (each.first == "long_name" || each.first == "units") layer.attributes.push_back(each);
    }
    if (info.outer_shape.empty()) continue;
    const char* const name = layers[i] == link_layers::phase                 ? "date"
                             : layers[i] == link_layers::ministack_coherence ? "ministack"
                                                                             : "pair";
    if (std::ranges::count(axes, name, &Axis::name) == 0) axes.push_back({name, info.planes});
    layer.axes.insert(layer.axes.begin(),
                      2 + (std::ranges::find(axes, name, &Axis::name) - axes.begin()));
  }
  RasterSet cells;
  cells.add_unchecked(make_void_reader(
      {.shape = area.shape, .georeferencing = area.grid, .radar = rasters.radar()}));
  ResultLayout made = cell_layout(cells, {whole(area.shape)}, {}, all, axes);
  const Shape looks = first.cell_grid().stride;
  const Shape samples{area.shape.rows * looks.rows, area.shape.cols * looks.cols};
  for (auto& [name, value] : made.attributes) {
    if (name == "input_shape") value = std::vector{samples.rows, samples.cols};
    if (name == "region") value = to_string(whole(samples));
  }
  pass_on_parameters(results, made);
  std::vector<std::string> paths(results.size());
  std::ranges::transform(results, paths.begin(), &EarlierResult::path);
  append(made.attributes, {{"mosaic_of", first.command()}, {"inputs", paths}});
  if (first.command() == "link") {
    add_dates(made, 2, first.dates());
  } else if (!first.pairs().empty() && !axes.empty()) {
    add_pairs(made, first.pairs(), first.dates());
  }
  return made;
}

}  // namespace halocorr
