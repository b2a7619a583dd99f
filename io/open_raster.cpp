#include "io/open_raster.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "io/formats/formats.hpp"
#include "runtime/error.hpp"

namespace halocorr {
namespace {

bool exists(const std::string& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path, unreadable);
}

std::unique_ptr<RasterReader> open_in_its_format(const Candidate& candidate) {
  if (auto reader = open_hdf5(candidate)) return reader;
  if (!candidate.name.dataset.empty()) {
    throw InputError(
        fmt::format("{} is not an HDF5 file, so it has no dataset {}. Name the file alone.",
                    candidate.name.file, candidate.name.dataset));
  }
  for (const auto open : {open_npy}) {
    if (auto reader = open(candidate)) return reader;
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

RasterName split_raster_name(const std::string& name) {
  if (exists(name)) return {name, ""};
  for (std::size_t colon = name.rfind(':'); colon != std::string::npos && colon > 0;
       colon = name.rfind(':', colon - 1)) {
    if (exists(name.substr(0, colon))) return {name.substr(0, colon), name.substr(colon + 1)};
  }
  return {name.substr(0, name.rfind(":/")), ""};
}

std::unique_ptr<RasterReader> open_raster(const RasterSource& source, SampleKind kind) {
  const RasterName name = split_raster_name(source.name);
  auto reader =
      open_in_its_format({name, File::open_to_read(name.file).head(64), kind, source.headerless});
  check_kind(reader->info(), kind);
  return reader;
}

}  // namespace halocorr
