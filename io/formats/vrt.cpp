// The two kinds of VRT that SAR processors write, a view of plain samples and a mosaic, are read
// without GDAL. GDAL would drop each complex sample whose real part alone is a source's no-data.
// Any other VRT, such as one that resamples, is left to it.

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "io/files/paths.hpp"
#include "io/formats/vrt.hpp"
#include "io/raster/sample_values.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

constexpr int max_depth = 8;

std::optional<SampleType> type_of(pugi::xml_node band) {
  const std::string name = lower_case(trim(band.attribute("datatype").as_string("byte")));
  if (name == "byte") return SampleType::uint8;
  if (name == "cfloat32") return SampleType::complex64;
  if (name == "cfloat64") return SampleType::complex128;
  return part_of(find_sample_type(name).value_or(SampleType::float16)) == SampleType::float16
             ? std::nullopt
             : find_sample_type(name);
}

/// Whether the VRT is the header of plain samples. A mosaic is none: it needs a header itself.
bool has_plain_source(pugi::xml_node dataset) {
  return !dataset.child("vrtrasterband").child("sourcefilename").empty();
}

std::unique_ptr<RasterReader> open_raw_band(RasterInfo info, pugi::xml_node band) {
  const Header values = vrt::values_of(band, info.name);
  const Index size = size_of(info.encoding.type);
  // Strides may be negative, to mirror a raster.
  if (values.number("PixelOffset").value_or(1) <= 0 || values.number("LineOffset").value_or(1) <= 0)
    return nullptr;
  RawLayout layout{.offset = values.count("ImageOffset", 0),
                   .sample_stride = values.count("PixelOffset", size)};
  if (layout.sample_stride < size || layout.sample_stride > max_side)
    values.refuse("PixelOffset", "a distance between samples");
  layout.row_stride = values.count("LineOffset", layout.sample_stride * info.shape.cols);
  info.encoding.big_endian =
      values.choice<bool>("ByteOrder", {{"lsb", false}, {"msb", true}}, false);

  const std::string source = info.files.emplace_back(vrt::source_of(band, info.name));
  if (!is_present(source)) {
    throw InputError(
        fmt::format("{} takes its samples from {}, which is missing. Mend its SourceFilename.",
                    info.name, printable(source)));
  }
  File file = File::open_to_read(source);
  const auto real = [](Index value) { return static_cast<double>(value); };
  const double end = real(layout.offset) + real(info.shape.rows - 1) * real(layout.row_stride) +
                     real(info.shape.cols - 1) * real(layout.sample_stride) + real(size);
  // A view of a part of its file has an offset or gaps. Without either it must be of the whole.
  const bool is_whole =
      info.bands == 1 && layout.offset == 0 && layout.row_stride == info.shape.cols * size;
  if (end > real(file.size()) || (is_whole && end != real(file.size()))) {
    throw InputError(fmt::format(
        "{} holds {} bytes, but {} describes {} {} ({:.0f} bytes). Is this the right .vrt file?",
        file.name(), file.size(), info.name, to_string(info.shape), name_of(info.encoding.type),
        end));
  }
  info.header = info.name;
  return make_raw_reader(std::move(info), std::move(file), layout);
}

/// Whether the VRT says anything of a band's values or their validity that only GDAL applies.
bool needs_gdal(pugi::xml_node dataset, pugi::xml_node band) {
  for (const char* name : {"scale", "offset", "maskband", "hidenodatavalue", "colortable"}) {
    if (!band.child(name).empty() || !dataset.child(name).empty()) return true;
  }
  const auto changes_values = [](pugi::xml_node node) {
    const std::string key = lower_case(node.attribute("key").value());
    return key == "pixeltype" || key == "nbits" || key == "nodata_values" ||
           (std::string_view(node.name()) == "colorinterp" &&
            lower_case(node.child_value()) == "alpha");
  };
  return !dataset.find_node(changes_values).empty();
}

/// A band of a stack has its date in its metadata, its description or the path of its source.
std::optional<Date> date_of_band(pugi::xml_node band) {
  const auto first = [&](const auto& is_wanted) { return band.find_node(is_wanted).child_value(); };
  const std::filesystem::path source =
      first([](pugi::xml_node node) { return std::string_view(node.name()) == "sourcefilename"; });
  for (const std::string& text : std::initializer_list<std::string>{
           first([](auto node) { return lower_case(node.attribute("key").value()) == "date"; }),
           band.child_value("description")}) {
    if (const auto date = find_date(text)) return date;
  }
  for (auto part = source.end(); part != source.begin();) {
    if (const auto date = find_date((--part)->string())) return date;
  }
  return std::nullopt;
}

std::unique_ptr<RasterReader> open_band(const Candidate& candidate, pugi::xml_node dataset) {
  const std::string& path = candidate.name.file;
  const Header values = vrt::values_of(dataset, path);
  RasterInfo info{path, {path}, "vrt", {values.count("rasterYSize"), values.count("rasterXSize")}};
  check_raster_shape(path, info.shape);
  if (info.shape.cols > max_side) values.refuse("rasterXSize", "within the limits of a raster");
  const auto all = dataset.children("vrtrasterband");
  const std::vector<pugi::xml_node> bands(all.begin(), all.end());
  if (bands.empty() || values.text("subClass")) return nullptr;
  info.bands = std::ssize(bands);
  const pugi::xml_node band = bands[choose_band(candidate, info)];
  if (const Index label = band.attribute("band").as_llong(info.band + 1); label != info.band + 1) {
    info.remarks.push_back({fmt::format(
        "{} contradicts itself: its band {} is labelled {}. The order in the file is used.", path,
        info.band + 1, label)});
  }
  const auto type = type_of(band);
  if (!type || needs_gdal(dataset, band)) return nullptr;
  info.encoding.type = *type;
  if (is_complex(*type) && info.bands > 1) info.radar.date = date_of_band(band);
  if (const auto value = vrt::values_of(band, path).number("NoDataValue")) {
    info.encoding.no_data = no_data_of(*value, *type);
  }
  if (const auto text = values.text("GeoTransform")) {
    const auto transform = parse_transform(*text);
    if (!transform) values.refuse("GeoTransform", "six numbers");
    info.georeferencing =
        values.grid("GeoTransform", *transform, crs_from_text(values.text("SRS").value_or("")));
  }
  const std::string kind = lower_case(band.attribute("subclass").as_string("vrtsourcedrasterband"));
  if (kind == "vrtrawrasterband") return open_raw_band(std::move(info), band);
  if (kind != "vrtsourcedrasterband") return nullptr;
  return vrt::open_mosaic(std::move(info), band, candidate.source.depth + 1);
}

}  // namespace

Header vrt::values_of(pugi::xml_node element, const std::string& path) {
  Header values(path);
  for (const pugi::xml_attribute attribute : element.attributes())
    values.add(attribute.name(), attribute.value());
  for (const pugi::xml_node child : element.children())
    values.add(child.name(), child.child_value());
  return values;
}

std::string vrt::source_of(pugi::xml_node element, const std::string& path) {
  const pugi::xml_node name = element.child("sourcefilename");
  const Header values = values_of(element, path);
  if (!values.text("SourceFilename")) values.refuse("SourceFilename", "a path");
  const bool raw = std::string_view(element.name()) == "vrtrasterband";
  if (!name.attribute("relativetovrt").as_bool(raw)) return name.child_value();
  // Stacks are often folders of links to VRT files, whose sources lie beside the originals.
  return std::filesystem::path(link_target(path)).parent_path() / name.child_value();
}

void vrt::check_gdal_keeps_samples(const std::string& path) {
  const pugi::xml_document document = read_xml(path);
  const auto is_complex_band = [](pugi::xml_node node) {
    const auto names_complex = [](const char* type) {
      return lower_case(trim(type)).starts_with('c');
    };
    return std::string_view(node.name()) == "vrtrasterband" &&
           (names_complex(node.attribute("datatype").value()) ||
            names_complex(node.child_value("sourcetransfertype")));
  };
  if (document.find_node(is_complex_band).empty()) return;
  const auto warps_with_no_data = [](pugi::xml_node node) {
    return std::string_view(node.name()) == "srcnodatareal" && !std::isnan(node.text().as_double());
  };
  if (!document.find_node(warps_with_no_data).empty()) {
    throw InputError(fmt::format(
        "{} is a warped VRT, and GDAL would drop every sample whose real part is the source's "
        "no-data. Warp it with -srcnodata None.",
        path));
  }
  const auto is_no_data = [](pugi::xml_node node) {
    return std::string_view(node.name()) == "nodata";
  };
  if (document.find_node(is_no_data).empty()) return;
  throw InputError(fmt::format(
      "{} is a VRT that only GDAL reads, and GDAL would drop good samples of complex sources that "
      "have a NODATA: it tests the real part alone, and leaves holes where it resamples. Remove "
      "the NODATA elements, or put the sources on whole pixels.",
      path));
}

std::unique_ptr<RasterReader> vrt::open_as_header(const Candidate& candidate) {
  Candidate header = candidate;
  header.name.file = find_beside(candidate.name.file, ".vrt").value_or("");
  const pugi::xml_document document = read_xml(header.name.file);
  const pugi::xml_node dataset = document.document_element();
  return has_plain_source(dataset) ? open_band(header, dataset) : nullptr;
}

std::unique_ptr<RasterReader> open_vrt(const Candidate& candidate) {
  const std::string& path = candidate.name.file;
  if (extension_of(path) != ".vrt" && !candidate.head.starts_with("<VRTDataset")) return nullptr;
  if (candidate.source.depth >= max_depth) {
    throw InputError(fmt::format(
        "{} is nested more than {} VRT files deep. Does it refer to itself?", path, max_depth));
  }
  const pugi::xml_document document = read_xml(path);
  if (auto reader = open_band(candidate, document.document_element())) return reader;
  return open_with_gdal(candidate);
}

std::unique_ptr<RasterReader> open_by_vrt_beside(const Candidate& candidate) {
  const auto path = find_beside(candidate.name.file, ".vrt");
  if (!path || !has_plain_source(read_xml(*path).document_element())) return nullptr;
  Candidate header = candidate;
  header.name.file = *path;
  return open_vrt(header);
}

}  // namespace halocorr
