#include "src/info.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/files/file.hpp"
#include "io/files/paths.hpp"
#include "io/formats/products.hpp"
#include "io/hdf5/contents.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

using Json = nlohmann::ordered_json;

Json describe_grid(const std::optional<Georeferencing>& grid) {
  if (!grid) return nullptr;
  const GeoTransform& t = grid->transform;
  const auto text = [](const std::string& value) {
    return value.empty() ? Json() : Json(printable(value));
  };
  return {{"crs", text(to_string(grid->crs))},
          {"epsg", grid->crs.epsg == 0 ? Json() : Json(grid->crs.epsg)},
          {"corner", {t[0], t[3]}},
          {"first_centre", {t[0] + (t[1] + t[2]) / 2, t[3] + (t[4] + t[5]) / 2}},
          {"spacing", {t[1], t[5]}},
          {"geotransform", t}};
}

Json describe_raster(const RasterSource& source, Observer& observer) {
  const auto reader = open_raster(source, SampleKind::any);
  const RasterInfo& info = reader->info();
  check_band_was_used(source, info);
  tell_remarks(info, observer);
  std::vector<Index> shape = info.outer_shape;
  shape.insert(shape.end(), {info.shape.rows, info.shape.cols});
  Json facts{{"file", printable(info.name)},
             {"format", info.format},
             {"shape", shape},
             {"dtype", name_of(info.encoding.type)},
             {"byte_order", info.encoding.big_endian ? "big" : "little"},
             {"georeferencing", describe_grid(info.georeferencing)}};
  if (info.bands > 1) facts["bands"] = info.bands;
  if (info.radar.date) facts["date"] = to_string(*info.radar.date);
  for (const auto& [name, value] : numbers_of(info.radar)) facts[name] = std::get<double>(value);
  for (const ProductImage& image : list_product_images(info.files.front()))
    facts["images"].push_back(image.dataset);
  if (info.format == "gamma" && !is_present(info.files.front()))
    facts["missing"] = printable(info.files.front());
  const NoData& no_data = info.encoding.no_data;
  if (no_data.declared && !std::isnan(no_data.real)) {
    facts["nodata"] =
        is_complex(info.encoding.type) ? Json{no_data.real, no_data.imag} : Json(no_data.real);
  }
  return facts;
}

bool is_raster_or_cube(const DatasetEntry& entry) {
  return entry.type && entry.shape.size() >= 2 && entry.shape.size() <= max_dimensions;
}

Json describe_dataset(const DatasetEntry& entry) {
  const std::string type =
      entry.type ? std::string(name_of(*entry.type)) : printable(entry.columns);
  return {{"shape", entry.shape}, {"dtype", type.empty() ? Json() : Json(type)}};
}

Json describe_result(const std::string& path, const Hdf5Contents& contents) {
  constexpr std::array tables{"/spatial_ref", "/pairs",     "/dates",          "/pair_dates",
                              "/time",        "/pair_name", "/reference_time", "/secondary_time"};
  Json layers = Json::object();
  std::string raster;
  for (const DatasetEntry& entry : contents.datasets) {
    if (entry.is_axis || std::ranges::count(tables, entry.path) > 0) continue;
    layers[printable(entry.path.substr(1))] = describe_dataset(entry);
    if (is_raster_or_cube(entry)) raster = entry.path;
  }
  Json facts{{"file", printable(path)}, {"format", "halocorr"}};
  constexpr std::array main_layers{"unwrapped", "displacement", "phase",
                                   "coherence", "residual",     "auto_a"};
  const auto* const main =
      std::ranges::find_if(main_layers, [&](const char* name) { return layers.contains(name); });
  if (!layers.empty()) facts.update(main == main_layers.end() ? layers.front() : layers[*main]);
  facts["georeferencing"] = nullptr;
  if (std::ranges::count(contents.datasets, "/spatial_ref", &DatasetEntry::path) > 0) {
    facts["georeferencing"] =
        describe_grid(open_raster({path + ":" + raster}, SampleKind::any)->info().georeferencing);
  }
  if (const auto dates = read_hdf5_labels(path, "/dates"); !dates.empty()) facts["dates"] = dates;
  std::vector<std::string> ends = read_hdf5_labels(path, "/pair_dates");
  if (ends.empty()) ends = read_hdf5_labels(path, "/pairs");
  for (std::size_t i = 0; i + 1 < ends.size(); i += 2)
    facts["pairs"].push_back(printable(ends[i] + "_" + ends[i + 1]));
  facts["layers"] = layers;
  for (const auto& attribute : contents.attributes) {
    std::visit([&](const auto& value) { facts["parameters"][attribute.first] = value; },
               attribute.second);
  }
  return facts;
}

Json describe(const RasterSource& source, Observer& observer) {
  const RasterName name = split_raster_name(source.name);
  if (!is_present(name.file)) return describe_raster(source, observer);
  File::open_to_read(name.file).close();
  if (!name.dataset.empty() || !is_hdf5_file(name.file) ||
      !list_product_images(name.file).empty()) {
    return describe_raster(source, observer);
  }

  const Hdf5Contents contents = list_hdf5_contents(name.file);
  if (std::ranges::count(contents.attributes, "halocorr_version", &Attributes::value_type::first) >
      0) {
    return describe_result(name.file, contents);
  }
  Json rasters = Json::object();
  for (const DatasetEntry& entry : contents.datasets) {
    if (is_raster_or_cube(entry)) rasters[printable(entry.path)] = describe_dataset(entry);
  }
  if (rasters.size() == 1) return describe_raster(source, observer);
  return {{"file", printable(name.file)}, {"format", "hdf5"}, {"datasets", rasters}};
}

std::string as_phrase(const Json& value, const char* between_counts = "x") {
  if (value.is_null()) return "none";
  if (value.is_string()) return value;
  if (!value.is_structured()) return value.dump();
  const bool is_size = value.is_array() && std::ranges::all_of(value, &Json::is_number_integer);
  const char* const separator = is_size ? between_counts : " ";
  std::string text;
  for (const Json& item : value) text.append(text.empty() ? "" : separator).append(as_phrase(item));
  return text;
}

std::string as_text(const Json& facts) {
  std::string text;
  for (const auto& [key, value] : facts.items()) {
    if (!value.is_object()) {
      text += fmt::format("{:<23} {}\n", key + ":", as_phrase(value));
      continue;
    }
    text += key + ":\n";
    for (const auto& [name, item] : value.items()) {
      text += fmt::format("  {:<21} {}\n", name + ":", as_phrase(item, name == "pick" ? "," : "x"));
    }
  }
  return text;
}

/// Leaves out the parameters that only identify the run, and cuts long lists and texts short.
Json shortened(Json facts) {
  constexpr std::size_t longest = 54;
  if (facts.is_array() && facts.size() > 4 && facts[0].is_string()) {
    facts = fmt::format("{}, from {} to {}", facts.size(), as_phrase(facts.front()),
                        as_phrase(facts.back()));
  }
  if (facts.is_string() && facts.get<std::string>().size() > longest) {
    const std::string text = facts;
    return printable(text.substr(0, longest - 3)) + "...";
  }
  if (!facts.is_object()) return facts;
  Json kept = Json::object();
  for (const auto& [key, value] : facts.items()) {
    const bool identifies =
        key.starts_with("input") || key == "history" || key.ends_with("_version");
    if (!identifies && key != "geotransform" && key != "first_centre") kept[key] = shortened(value);
  }
  return kept;
}

/// All parameters on a few lines.
std::string as_paragraph(const Json& parameters) {
  std::string text = "parameters:";
  for (const auto& [name, value] : parameters.items()) {
    const std::string item = fmt::format(
        " {}={}", name, as_phrase(value, name == "pick" || name == "reference_cell" ? "," : "x"));
    if (text.size() - (text.rfind('\n') + 1) + item.size() > 79) text += "\n ";
    text += item;
  }
  return text + "\n";
}

}  // namespace

std::string summarise_file(const RasterSource& source, Observer& observer) {
  Json facts = describe(source, observer);
  if (!facts.contains("parameters")) return as_text(facts);
  facts = shortened(facts);
  const Json parameters = facts["parameters"];
  for (const char* key : {"parameters", "format", "shape", "dtype"}) facts.erase(key);
  if (facts["georeferencing"].is_object()) {
    const Json grid = facts["georeferencing"];
    facts["georeferencing"] =
        fmt::format("{}, spacing {}", as_phrase(grid["crs"]), as_phrase(grid["spacing"]));
  }
  return as_text(facts) + as_paragraph(parameters) + "Add --verbose for every field.\n";
}

std::string describe_file(const RasterSource& source, bool as_json) {
  Observer silent;
  return describe_file(source, as_json, silent);
}

std::string describe_file(const RasterSource& source, bool as_json, Observer& observer) {
  const Json facts = describe(source, observer);
  return as_json ? facts.dump(2) + "\n" : as_text(facts);
}

}  // namespace halocorr
