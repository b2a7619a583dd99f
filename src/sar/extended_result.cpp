#include "src/sar/extended_result.hpp"

#include <map>

#include "io/files/paths.hpp"
#include "runtime/compose.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

EarlierResult open_to_extend(const std::string& path, const std::string& command) {
  if (!is_regular_file(path))
    throw InputError(compose("`extend` {} is no file. Name a result of {}.", path, command));
  const auto result = EarlierResult::open({path}, {command});
  if (!result || find_text(result->attributes(), "command") != command)
    throw InputError(compose("`extend` {} is not a result of {}.", path, command));
  if (result->dates().empty())
    throw InputError(compose("`extend` needs dates, and {} has none. Make it with `dates`.", path));
  return *result;
}

/// Whether an attribute may differ between a result and its extension.
bool is_history(const std::string& name) {
  constexpr std::array names{
      "command",          "device",     "event",   "format_version", "history",        "input",
      "halocorr_version", "keep_state", "extends", "nominal_looks",  "coherence_input"};
  constexpr std::array starts{"input_", "inputs", "flatten", "coherence_input_"};
  return std::ranges::count(names, name) > 0 ||
         std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); }) ||
         std::ranges::any_of(radar_numbers, [&](const auto& each) { return name == each.first; });
}

/// `mask`, `mask_2`, `exclude` and so on.
bool names_mask(const std::string& attribute) {
  const std::vector<std::string_view> words = split(attribute, '_');
  return (words[0] == "mask" || words[0] == "exclude") &&
         (words.size() == 1 || (words.size() == 2 && parse_count(words[1])));
}

std::string option_for(std::string attribute) {
  const std::map<std::string, std::string> renamed{
      {"ministack_dates", "ministack"}, {"neighbour_rule", "neighbours"}, {"pair_rule", "pairs"}};
  if (renamed.contains(attribute)) return renamed.at(attribute);
  if (attribute.starts_with("mask") || attribute.starts_with("exclude"))
    return std::string(split(attribute, '_')[0]);
  std::ranges::replace(attribute, '_', '-');
  return attribute;
}

}  // namespace

ExtendedResult::ExtendedResult(const std::string& path, const std::string& command)
    : result_(open_to_extend(path, command)),
      file_(std::make_shared<const File>(File::open_to_read(path))) {
  const Shape cells = result_.cell_grid().cells();
  const std::vector<DatasetEntry>& all = result_.contents().datasets;
  const auto layer = std::ranges::find_if(all, [&](const DatasetEntry& each) {
    return (each.type == SampleType::float32 || each.type == SampleType::complex64) &&
           each.shape.size() >= 2 && Shape{each.shape.end()[-2], each.shape.back()} == cells;
  });
  if (layer == all.end()) result_.refuse_damaged("the shape");
  cells_ = open_layer(path, layer->path.substr(1))->info();
}

std::optional<NamedArea> ExtendedResult::sample_area() const {
  if (!cells_.georeferencing) return std::nullopt;
  const auto [region, looks] = result_.cell_grid();
  Georeferencing samples = *cells_.georeferencing;
  for (const std::size_t i : {1, 4}) {
    samples.transform.at(i) /= static_cast<double>(looks.cols);
    samples.transform.at(i + 1) /= static_cast<double>(looks.rows);
  }
  const std::vector<Index> shape = result_.counts("input_shape", 2);
  return NamedArea{path(), area_of(samples, seen_from(region, whole({shape[0], shape[1]})))};
}

std::vector<std::optional<Index>> ExtendedResult::find_pairs(const std::vector<Pair>& pairs,
                                                             const std::vector<Date>& dates) const {
  std::map<std::pair<Date, Date>, Index> planes;
  for (Index plane = 0; const auto [reference, secondary] : result_.pairs())
    planes[{result_.dates()[reference], result_.dates()[secondary]}] = plane++;
  std::vector<std::optional<Index>> found;
  for (const auto [reference, secondary] : pairs) {
    const auto plane = planes.find({dates.at(reference), dates.at(secondary)});
    found.push_back(plane == planes.end() ? std::nullopt : std::optional(plane->second));
  }
  return found;
}

ScratchPlane ExtendedResult::plane(const std::string& dataset, Index index, Index rows,
                                   Index row_bytes) const {
  const DatasetEntry* const entry = result_.contents().find(dataset);
  Index bytes = entry != nullptr && entry->type ? size_of(*entry->type) : 0;
  for (std::size_t i = 0; bytes > 0 && i < entry->shape.size(); ++i) bytes *= entry->shape[i];
  const Index plane_bytes = rows * row_bytes;
  if (bytes < (index + 1) * plane_bytes || bytes % plane_bytes != 0 || !entry->offset)
    result_.refuse_damaged("/" + dataset);
  return {file_, *entry->offset + index * plane_bytes, rows, row_bytes};
}

void ExtendedResult::check_parameter(const std::string& name, const AttributeValue* value) const {
  const AttributeValue* const stored = find_value(result_.attributes(), name);
  const auto text = [](const AttributeValue* each) {
    return each == nullptr ? "not given" : printable(to_string(*each));
  };
  if (stored == value) return;
  if (stored != nullptr && value != nullptr) {
    // A list of pairs grows, and may get a new name each time.
    const bool are_files =
        names_mask(name) ||
        (name == "pair_rule" && names_pair_file(text(stored)) && names_pair_file(text(value)));
    if (are_files || lower_case(text(stored)) == lower_case(text(value))) return;
  }
  throw InputError(compose("`{}` is {}, but it was {} for {}. `extend` needs the same parameters.",
                           option_for(name), text(value), text(stored), path()));
}

void ExtendedResult::check_raster(const std::string& name_then, const std::string& name_now,
                                  Observer& observer) const {
  const std::vector<std::string> files = find_texts(result_.attributes(), "input_files");
  const std::vector<std::string> stamps = find_texts(result_.attributes(), "input_stamps");
  const auto file = std::ranges::find_if(files, [&](const std::string& each) {
    return name_then == each || name_then.starts_with(each + ":");
  });
  if (file == files.end() || stamps.size() != files.size()) return;
  const std::string& then = stamps[file - files.begin()];
  const std::string now = stamp_of(split_raster_name(name_now).file);
  if (stamp_without_time(then) != stamp_without_time(now)) {
    throw InputError(
        compose("{} is not the {} from which {} was made (then {}; now {}). Run without `extend`.",
                name_now, name_then, path(), then, now));
  }
  if (then == now) return;
  observer.warn(
      compose("{} has been copied or saved again since {} was made. It is taken to be "
              "the same, because its size and a sample of its bytes are.",
              name_now, path()));
}

void ExtendedResult::check_grid(const ResultLayout& layout, const RasterSet& rasters) const {
  const Shape cells{layout.axes.at(0).length, layout.axes.at(1).length};
  const auto describe = [](Shape shape, const std::optional<Georeferencing>& grid) {
    return to_string(shape) + (grid ? " with " + to_string(*grid) : "");
  };
  // `unwrap` takes the cells themselves, and the other commands their samples.
  const bool takes_cells = result_.command() == "unwrap";
  const std::vector<Index> samples = result_.counts("input_shape", 2);
  const Shape shape = takes_cells ? cells_.shape : Shape{samples[0], samples[1]};
  std::optional<Georeferencing> grid = cells_.georeferencing;
  if (const auto area = takes_cells ? std::nullopt : sample_area()) grid = area->area.grid;
  const std::optional<Georeferencing> own = rasters.georeferencing();
  if (shape == rasters.info(0).plane_shape() && cells == cells_.shape &&
      (grid && own ? same_grid(*grid, *own, shape) : grid.has_value() == own.has_value()))
    return;
  throw InputError(compose("`extend` needs the same grid. That of {} is {}, and this run's is {}.",
                           path(), describe(shape, grid),
                           describe(rasters.info(0).plane_shape(), own)));
}

void ExtendedResult::adopt(ResultLayout& layout, const RasterSet& rasters,
                           Observer& observer) const {
  Attributes& attributes = layout.attributes;
  const bool has_same_shape =
      find_value(attributes, "input_shape") != nullptr &&
      find_value(result_.attributes(), "input_shape") != nullptr &&
      *find_value(attributes, "input_shape") == *find_value(result_.attributes(), "input_shape");
  for (const Attributes* each : {&std::as_const(attributes), &result_.attributes()}) {
    for (const auto& [name, value] : *each) {
      // The region follows the shape, of which `check_grid` says more.
      if (!is_history(name) && (name != "region" || has_same_shape))
        check_parameter(name, find_value(attributes, name));
    }
  }
  check_grid(layout, rasters);
  for (const auto& [name, value] : attributes) {
    if (names_mask(name))
      check_raster(find_text(result_.attributes(), name), to_string(value), observer);
  }
  const auto* const wavelength = std::get_if<double>(find_value(attributes, "wavelength"));
  if (wavelength != nullptr &&
      std::abs(cells_.radar.wavelength.value_or(*wavelength) / *wavelength - 1) > 1e-3)
    check_parameter("wavelength", find_value(attributes, "wavelength"));
  // A fresh run takes these from the first date, which is not read now.
  for (const auto& [name, member] : radar_numbers) {
    if (cells_.radar.*member) result_.pass_on(name, layout);
  }
  attributes.emplace_back("extends", path());
}

void ExtendedResult::attach(CommandJob& job) const {
  job.inputs.push_back(path());
  job.stages = [this, stages = std::move(job.stages)](JobContext& context) {
    const std::string then = find_text(result_.attributes(), "device");
    if (then == name_of(context.placement.device)) return stages(context);
    throw InputError(compose(
        "{} was made on the {}, and the {} rounds differently. To extend it, give `device` {}.",
        path(), upper_case(then), upper_case(name_of(context.placement.device)), then));
  };
}

}  // namespace halocorr
