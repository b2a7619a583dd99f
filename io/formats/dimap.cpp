// SNAP's BEAM-DIMAP: NAME.dim describes the bands, which are ENVI rasters in NAME.data.

#include "io/formats/dimap.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "io/files/paths.hpp"
#include "io/formats/snap.hpp"
#include "io/formats/vrt.hpp"
#include "io/raster/sample_values.hpp"
#include "io/result/input_stamps.hpp"
#include "io/text/text_file.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

namespace fs = std::filesystem;

struct DimapBand {
  std::string header;  ///< The ENVI header, relative to the folder of the .dim file.
  Header facts;
};

std::vector<DimapBand> parse_dimap(const std::string& path) {
  std::string text = read_text_file(path, Index{1} << 30);
  // The metadata of the sources comes last, and is nearly all of the file.
  if (const std::size_t sources = text.find("<Dataset_Sources>"); sources != std::string::npos)
    text.replace(sources, std::string::npos, "</Dimap_Document>");
  const pugi::xml_document document = parse_xml(text, path);
  const pugi::xml_node root = document.document_element();
  std::map<std::string, pugi::xml_node> by_index;
  for (const pugi::xml_node band :
       root.child("image_interpretation").children("spectral_band_info"))
    by_index[band.child_value("band_index")] = band;
  std::vector<DimapBand> bands;
  for (const pugi::xml_node file : root.child("data_access").children("data_file")) {
    bands.push_back({file.child("data_file_path").attribute("href").value(),
                     vrt::values_of(by_index[file.child_value("band_index")], path)});
  }
  return bands;
}

/// The bands that are stored. All the images of a stack share one file, so the last is remembered.
const std::vector<DimapBand>& dimap_bands(const std::string& path) {
  thread_local std::pair<std::string, std::vector<DimapBand>> last;
  const std::string key = path + stamp_of(path);
  if (last.first != key) last = {key, parse_dimap(path)};
  return last.second;
}

/// Warns if the .dim file gives the band another size, type or scaling than its ENVI header does.
void compare_with_header(const Header& facts, Scaling scaling, RasterInfo& info) {
  const auto differ = [&](const std::string& ours, const std::string& theirs) {
    if (ours == theirs) return;
    info.remarks.push_back({fmt::format(
        "{0} and {1} contradict each other: the first gives {2}, and the second {3}. {0} is used.",
        info.files.at(1), facts.path(), ours, theirs)});
  };
  differ(to_string(info.shape),
         to_string(Shape{facts.count("BAND_RASTER_HEIGHT", info.shape.rows),
                         facts.count("BAND_RASTER_WIDTH", info.shape.cols)}));
  const std::string type(name_of(info.encoding.type));
  differ(type, facts.word("DATA_TYPE").value_or(type));
  const auto terms = [](double scale, double offset) {
    return fmt::format("a scale of {:.6g} and an offset of {:.6g}", scale, offset);
  };
  differ(terms(scaling.scale, scaling.offset),
         terms(facts.number("SCALING_FACTOR").value_or(scaling.scale),
               facts.number("SCALING_OFFSET").value_or(scaling.offset)));
}

}  // namespace

void complete_from_dimap(RasterInfo& info, Scaling& scaling) {
  // Stacks are often folders of links into the products.
  const fs::path raster = link_target(info.files.at(0));
  fs::path folder = raster.parent_path();
  if (folder.extension() != ".data")
    folder = fs::weakly_canonical(fs::absolute(raster)).parent_path();
  const auto path = extension_of(folder) == ".data" ? find_beside(without_extension(folder), ".dim")
                                                    : std::nullopt;
  if (!path) return;
  const std::vector<DimapBand>& bands = dimap_bands(*path);
  const auto band = std::ranges::find(
      bands, raster.stem(), [](const DimapBand& each) { return fs::path(each.header).stem(); });
  if (band == bands.end()) return;
  const Header& facts = band->facts;
  const bool logarithmic = facts.word("LOG10_SCALED") == "true";
  if (logarithmic || facts.text("VALID_MASK_TERM")) {
    throw InputError(
        fmt::format("{} gives {} a {}, which halocorr does not apply. Convert the band in SNAP.",
                    *path, info.name,
                    logarithmic ? "logarithmic scale (LOG10_SCALED)"
                                : "valid-pixel expression (VALID_MASK_TERM)"));
  }
  if (facts.word("DATA_TYPE") == "int8" && info.encoding.type == SampleType::uint8)
    info.encoding.type = SampleType::int8;
  const Scaling own{facts.number("SCALING_FACTOR").value_or(1),
                    facts.number("SCALING_OFFSET").value_or(0)};
  if (scaling == Scaling{}) scaling = own;
  compare_with_header(facts, scaling, info);
  info.files.push_back(*path);
  if (facts.word("NO_DATA_VALUE_USED") != "true") return;
  RasterInfo stated{.header = *path};
  stated.encoding.no_data =
      no_data_of(facts.number("NO_DATA_VALUE").value_or(0), info.encoding.type);
  info.header = info.files.at(1);
  if (auto remark = contradiction(info, stated)) info.remarks.push_back(std::move(*remark));
  if (!info.encoding.no_data.declared) info.encoding.no_data = stated.encoding.no_data;
}

std::vector<std::string> list_dimap_bands(const std::string& path) {
  if (extension_of(path) != ".dim" || !starts_with_element(path, "dimap_document")) return {};
  const std::vector<DimapBand> bands = dimap_bands(path);
  // SPOT's DIMAP, which has other rasters, is left to GDAL.
  if (bands.empty() || extension_of(bands[0].header) != ".hdr") return {};
  std::vector<std::string> rasters;
  rasters.reserve(bands.size());
  for (const DimapBand& band : bands)
    rasters.push_back((fs::path(path).parent_path() / band.header).replace_extension(".img"));
  return rasters;
}

std::unique_ptr<RasterReader> open_dimap(const Candidate& candidate) {
  const std::string& path = candidate.name.file;
  std::vector<std::string> rasters = list_dimap_bands(path);
  if (rasters.empty()) return nullptr;
  if (candidate.kind == SampleKind::complex && std::ranges::count_if(rasters, names_real_part) == 1)
    std::erase_if(rasters, std::not_fn(names_real_part));
  if (rasters.size() > 1) {
    throw InputError(fmt::format("{} is a SNAP product of {} bands. Name one of its rasters:\n  {}",
                                 path, rasters.size(), fmt::join(rasters, "\n  ")));
  }
  Candidate band = candidate;
  band.name.file = rasters[0];
  auto reader = candidate.kind == SampleKind::complex ? open_snap(band) : nullptr;
  if (!reader) reader = open_envi(band);
  if (!reader)
    throw InputError(fmt::format("{} lacks the header of {}. Copy the whole .data folder.", path,
                                 band.name.file));
  return reader;
}

}  // namespace halocorr
