#include "io/open_raster.hpp"

#include <fmt/format.h>

#include "io/files/paths.hpp"
#include "io/formats/formats.hpp"
#include "io/formats/snap.hpp"
#include "runtime/compose.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

constexpr Index most_images_in_a_file = 10000;

/// ISCE2 leaves out a raster that is only a view of others, and writes its VRT.
std::optional<std::string> stand_in_for(const std::string& file) {
  if (!is_present(file)) return find_beside(file, ".vrt");
  const std::string raster = without_extension(file);
  if (extension_of(file) != ".xml" || is_present(raster)) return std::nullopt;
  return find_beside(raster, ".vrt");
}

std::unique_ptr<RasterReader> open_in_its_format(Candidate candidate) {
  RasterName& name = candidate.name;
  if (!is_present(name.file) && is_gdal_name(candidate.source.name)) {
    name = {candidate.source.name, ""};
    return open_with_gdal(candidate);
  }
  if (auto reader = open_znap(candidate)) return reader;
  name.file = stand_in_for(name.file).value_or(name.file);
  candidate.head = File::open_to_read(name.file).head(256);
  if (auto reader = open_hdf5(candidate)) return reader;
  if (auto reader = open_fits(candidate)) return reader;
  if (!name.dataset.empty()) {
    throw InputError(
        fmt::format("{} is not an HDF5 file, so it has no dataset {}. Name the file alone.",
                    name.file, name.dataset));
  }
  // A VRT was made to suit GDAL, which prefers ENVI's header to ISCE's.
  const bool as_gdal = candidate.source.depth > 0;
  for (const auto open :
       {open_npy, open_vrt, open_picture, open_dimap, open_gamma, as_gdal ? open_envi : open_isce,
        open_snap, as_gdal ? open_isce : open_envi, open_roi_pac, open_by_vrt_beside,
        open_gmtsar}) {
    if (auto reader = open(candidate)) {
      check_other_headers(*reader);
      return reader;
    }
  }
  return open_headerless(candidate);
}

void check_kind(const RasterInfo& info, SampleKind kind) {
  const bool complex = is_complex(info.encoding.type);
  if (kind == SampleKind::complex && !complex) {
    throw InputError(
        fmt::format("{} is real-valued ({}), so it has no phase. Give a single-look complex image.",
                    info.name, name_of(info.encoding.type)));
  }
  if (kind == SampleKind::real && complex) {
    throw InputError(
        fmt::format("{} is {}, where a real-valued raster is needed. Is it the right file?",
                    info.name, name_of(info.encoding.type)));
  }
}

}  // namespace

bool is_gdal_name(const std::string& name) {
  const std::size_t end = name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return name.starts_with("/vsi") || (end != std::string::npos && end > 2 && name[end] == ':' &&
                                      name.compare(end, 2, ":/") != 0);
}

Index choose_band(const Candidate& candidate, RasterInfo& info) {
  const std::optional<Index> band = candidate.source.band;
  const bool all = candidate.source.all_planes;
  if (all && !band && !info.outer_shape.empty()) {
    info.planes = std::exchange(info.bands, 1);
    info.shape.rows *= info.planes;
  }
  if (info.bands == 1 || (!band && !all && candidate.kind == SampleKind::any)) return 0;
  if (band && *band >= 1 && *band <= info.bands) return info.band = *band - 1;
  throw InputError(compose("{0} has {1} {2}{3}. Pick one with `band`, from 1 to {1}.", info.name,
                           info.bands, info.outer_shape.empty() ? "bands" : "planes",
                           band ? fmt::format(", so no band {}", *band) : ""));
}

void check_band_was_used(const RasterSource& source, const RasterInfo& info) {
  if (info.bands > 1 || source.band.value_or(1) == 1) return;
  throw InputError(compose("{} has one band, so no band {}. Leave out `band`.", info.name,
                           source.band.value_or(1)));
}

RasterName split_raster_name(const std::string& name) {
  if (is_present(name)) return {name, ""};
  if (const std::size_t bracket = name.rfind('[');
      name.ends_with(']') && bracket != std::string::npos && is_present(name.substr(0, bracket))) {
    return {name.substr(0, bracket), name.substr(bracket + 1, name.size() - bracket - 2)};
  }
  for (std::size_t colon = name.rfind(':'); colon != std::string::npos && colon > 0;
       colon = name.rfind(':', colon - 1)) {
    if (is_present(name.substr(0, colon))) return {name.substr(0, colon), name.substr(colon + 1)};
  }
  return {name.substr(0, name.rfind(":/")), ""};
}

std::unique_ptr<RasterReader> open_raster(const RasterSource& source, SampleKind kind) {
  auto reader = open_in_its_format({split_raster_name(source.name), "", kind, source});
  check_kind(reader->info(), kind);
  check_overridden_options(source, *reader);
  return reader;
}

std::unique_ptr<RasterReader> open_planes(RasterSource source, SampleKind kind) {
  source.all_planes = true;
  return open_raster(source, kind);
}

std::vector<RasterSource> images_in(const RasterSource& source) {
  if (source.band) return {source};
  std::vector<RasterSource> images;
  const std::vector<std::string> bands =
      is_regular_file(source.name) ? list_dimap_bands(source.name) : list_znap_bands(source.name);
  const std::string& polarization = source.channel.polarization;
  for (const std::string& band : bands) {
    const std::string name = upper_case(band.substr(band.rfind('/') + 1));
    if (names_real_part(band) &&
        (polarization.empty() || name.find("_" + polarization) != std::string::npos))
      images.emplace_back(source).name = band;
  }
  if (!bands.empty() && images.empty()) {
    throw InputError(fmt::format("{} has no complex band{}, whose name would start with i_.",
                                 source.name, polarization.empty() ? "" : " in " + polarization));
  }
  if (!bands.empty()) return images;
  RasterSource plane = source;
  plane.band = 1;
  const Index count = open_raster(plane, SampleKind::complex)->info().bands;
  if (count == 1) return {source};
  if (count > most_images_in_a_file) {
    throw InputError(fmt::format("{} has {} planes, and a stack can have {} dates.", source.name,
                                 count, most_images_in_a_file));
  }
  for (Index band = 1; band <= count; ++band) images.emplace_back(source).band = band;
  return images;
}

}  // namespace halocorr
