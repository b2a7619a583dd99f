#include "io/formats/snap.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "io/files/paths.hpp"
#include "io/formats/formats.hpp"
#include "io/raster/derived_readers.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

std::unique_ptr<RasterReader> open_part(Candidate candidate, const std::string& path) {
  candidate.name.file = path;
  if (auto reader = open_envi(candidate)) return reader;
  throw InputError(fmt::format("{} lacks its header, {}.hdr. Copy the whole .data folder.", path,
                               without_extension(path)));
}

}  // namespace

bool names_real_part(const std::string& path) {
  const std::string prefix = lower_case(path.substr(path.rfind('/') + 1, 2));
  return prefix == "i" || prefix == "i_" || prefix == "i.";
}

std::string imaginary_part_of(const std::string& real_part) {
  std::string other = real_part;
  char& letter = other[other.rfind('/') + 1];
  letter = letter == 'I' ? 'Q' : 'q';
  if (is_present(other)) return other;
  throw InputError(fmt::format(
      "{} is a real part, and its imaginary part {} is missing. Copy the product's whole folder.",
      real_part, other));
}

std::unique_ptr<RasterReader> open_snap(const Candidate& candidate) {
  const std::string& named = candidate.name.file;
  if (candidate.kind == SampleKind::real || !names_real_part(named) ||
      std::filesystem::path(named).filename().string().size() == 1)
    return nullptr;
  auto real = open_envi(candidate);
  if (!real || is_complex(real->info().encoding.type)) return real;
  const std::string other = imaginary_part_of(real->info().name);
  return make_complex_reader(std::move(real), open_part(candidate, other), "snap");
}

}  // namespace halocorr
