// SNAP's ZNAP: NAME.znap is a Zarr store, with a folder for each band. GDAL reads the samples.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "io/files/paths.hpp"
#include "io/formats/formats.hpp"
#include "io/formats/snap.hpp"
#include "io/raster/derived_readers.hpp"
#include "runtime/error.hpp"

namespace halocorr {
namespace {

/// Without the slash that a shell adds to a folder's name.
std::filesystem::path folder_named(const std::string& name) {
  const std::filesystem::path path(name);
  return path.has_filename() ? path : path.parent_path();
}

bool is_znap_band(const std::filesystem::path& folder) { return is_present(folder / ".zarray"); }

/// GDAL's own name for the band would hide its date and its files, so the reader is renamed.
ReaderPointer open_znap_band(Candidate candidate, const std::filesystem::path& band) {
  if (band.string().find('"') != std::string::npos)
    throw InputError(fmt::format("GDAL cannot open {}, whose path has a quote.", band.string()));
  candidate.name = {
      fmt::format(R"(ZARR:"{}":/{})", band.parent_path().string(), band.filename().string()), ""};
  ReaderPointer reader = open_with_gdal(candidate);
  RasterInfo info = reader->info();
  info.name = band;
  info.format = "snap";
  info.files = {band / ".zarray"};
  return make_renamed_reader(std::move(reader), std::move(info));
}

}  // namespace

std::vector<std::string> list_znap_bands(const std::string& name) {
  const std::filesystem::path store = folder_named(name);
  std::vector<std::string> bands;
  if (extension_of(store) != ".znap" || !std::filesystem::is_directory(store)) return bands;
  for (const auto& entry : std::filesystem::directory_iterator(store)) {
    if (is_znap_band(entry)) bands.push_back(entry.path());
  }
  if (bands.empty()) throw InputError(name + " holds no band. Copy the whole .znap folder.");
  std::ranges::sort(bands);
  return bands;
}

std::unique_ptr<RasterReader> open_znap(const Candidate& candidate) {
  std::filesystem::path band = folder_named(candidate.name.file + "/" + candidate.name.dataset);
  if (std::vector<std::string> bands = list_znap_bands(band); !bands.empty()) {
    std::vector<std::string> images = bands;
    std::erase_if(images, std::not_fn(names_real_part));
    if (candidate.kind == SampleKind::real || images.empty()) images = bands;
    if (images.size() > 1) {
      throw InputError(fmt::format("{} is a SNAP product of {} bands. Name one of them:\n  {}",
                                   candidate.name.file, bands.size(), fmt::join(images, "\n  ")));
    }
    band = images[0];
  }
  band = band.lexically_normal();
  if (extension_of(band.parent_path()) != ".znap" || !is_znap_band(band)) return nullptr;
  ReaderPointer reader = open_znap_band(candidate, band);
  if (candidate.kind == SampleKind::real || !names_real_part(band)) return reader;
  const std::string other = imaginary_part_of(band);
  return make_complex_reader(std::move(reader), open_znap_band(candidate, other), "snap");
}

}  // namespace halocorr
