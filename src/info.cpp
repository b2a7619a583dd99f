#include "src/info.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "io/file.hpp"
#include "io/hdf5/contents.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

using Json = nlohmann::ordered_json;

Json describe_raster(const RasterSource& source) {
  const auto reader = open_raster(source, SampleKind::any);
  const RasterInfo& info = reader->info();
  Json facts{{"file", printable(info.name)},
             {"format", info.format},
             {"shape", {info.shape.rows, info.shape.cols}},
             {"dtype", name_of(info.encoding.type)},
             {"byte_order", info.encoding.big_endian ? "big" : "little"},
             {"georeferencing", nullptr}};
  const NoData& no_data = info.encoding.no_data;
  if (no_data.declared && !std::isnan(no_data.real)) {
    facts["nodata"] =
        is_complex(info.encoding.type) ? Json{no_data.real, no_data.imag} : Json(no_data.real);
  }
  return facts;
}

Json describe_dataset(const DatasetEntry& entry) {
  return {{"shape", entry.shape}, {"dtype", entry.type ? Json(name_of(*entry.type)) : Json()}};
}

Json describe_result(const std::string& path, const Hdf5Contents& contents) {
  Json layers = Json::object();
  for (const DatasetEntry& entry : contents.datasets) {
    if (!entry.is_axis) layers[printable(entry.path.substr(1))] = describe_dataset(entry);
  }
  Json facts{{"file", printable(path)}, {"format", "halocorr"}};
  if (!layers.empty()) facts.update(layers.value("coherence", layers.front()));
  facts["georeferencing"] = nullptr;
  facts["layers"] = layers;
  for (const auto& attribute : contents.attributes) {
    std::visit([&](const auto& value) { facts["parameters"][attribute.first] = value; },
               attribute.second);
  }
  return facts;
}

Json describe(const RasterSource& source) {
  const RasterName name = split_raster_name(source.name);
  File::open_to_read(name.file).close();
  if (!name.dataset.empty() || !is_hdf5_file(name.file)) return describe_raster(source);

  const Hdf5Contents contents = list_hdf5_contents(name.file);
  if (std::ranges::count(contents.attributes, "halocorr_version", &Attributes::value_type::first) >
      0) {
    return describe_result(name.file, contents);
  }
  Json rasters = Json::object();
  for (const DatasetEntry& entry : contents.datasets) {
    if (entry.is_raster()) rasters[printable(entry.path)] = describe_dataset(entry);
  }
  if (rasters.size() == 1) return describe_raster(source);
  return {{"file", printable(name.file)}, {"format", "hdf5"}, {"datasets", rasters}};
}

std::string as_phrase(const Json& value) {
  if (value.is_null()) return "none";
  if (value.is_string()) return value;
  if (!value.is_structured()) return value.dump();
  const bool is_size = value.is_array() && std::ranges::all_of(value, &Json::is_number_integer);
  const char* const separator = is_size ? "x" : " ";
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
      text += fmt::format("  {:<21} {}\n", name + ":", as_phrase(item));
    }
  }
  return text;
}

}  // namespace

std::string describe_file(const RasterSource& source, bool as_json) {
  const Json facts = describe(source);
  return as_json ? facts.dump(2) + "\n" : as_text(facts);
}

}  // namespace halocorr
