// GMTSAR describes NAME.SLC in NAME.PRM.

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "io/files/paths.hpp"
#include "io/formats/header.hpp"
#include "io/text/text_file.hpp"
#include "io/text/text_lines.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

/// GMTSAR changes a value by appending a line, so the last one counts.
Header read_prm(const std::string& path) {
  std::map<std::string, std::string> values;
  for (const Line& line : significant_lines(read_text_file(path, max_header_bytes))) {
    const std::string text = replaced(line.text, no_break_space, " ");
    const std::vector<std::string_view> sides = split(text, '=');
    if (sides.size() == 2) values[lower_case(trim(sides[0]))] = sides[1];
  }
  Header header(path);
  for (const auto& [key, value] : values) header.add(key, value);
  return header;
}

/// The clock is the year times 1000 plus the day. Days count from 1 for ERS, Envisat and ALOS,
/// which are the sensors up to number 6, and from 0 for the later ones.
std::optional<Date> date_of_clock(const Header& header) {
  const std::optional<double> clock = header.measure("SC_clock_start");
  const std::optional<double> sensor = header.measure("SC_identity");
  if (!clock || !sensor || *clock > 1e7) return std::nullopt;
  const auto days = static_cast<Index>(*clock);
  const std::optional<Date> new_year = make_date(days / 1000, 1, 1);
  if (!new_year || days % 1000 > 366) return std::nullopt;
  return *new_year + std::chrono::days(days % 1000 - (*sensor <= 6 ? 1 : 0));
}

std::optional<HeaderAndRaster> find_gmtsar_files(const std::string& named) {
  const std::string stem = without_extension(named);
  if (extension_of(named) == ".prm")
    return HeaderAndRaster{named, find_beside(stem, ".slc").value_or(stem + ".SLC")};
  const auto header = extension_of(named) == ".slc" ? find_beside(stem, ".prm") : std::nullopt;
  return header ? std::optional(HeaderAndRaster{*header, named}) : std::nullopt;
}

}  // namespace

std::unique_ptr<RasterReader> open_gmtsar(const Candidate& candidate) {
  const auto files = find_gmtsar_files(candidate.name.file);
  if (!files) return nullptr;
  const Header header = read_prm(files->header);
  // For sensors that GMTSAR focuses itself, `num_lines` is that of the raw data.
  const bool has_patches = header.text("num_valid_az").has_value();
  const Index patches = has_patches ? header.count("num_patches", 1) : 1;
  const Index lines = header.count(has_patches ? "num_valid_az" : "num_lines");
  if (patches > max_side || lines > max_side)
    header.refuse(patches > max_side ? "num_patches" : "num_valid_az", "within a raster's limits");
  RasterInfo info{
      files->raster,
      {files->raster, files->header},
      "gmtsar",
      {patches * lines, header.count("num_rng_bins")},
      {header.choice<SampleType>("dtype", {{"a", SampleType::cint16}, {"c", SampleType::complex64}},
                                 SampleType::cint16)}};
  info.encoding.big_endian = unstated_byte_order(candidate, info);
  info.radar.wavelength = header.measure("radar_wavelength");
  if (const auto length = wavelength_of(header.measure("rng_samp_rate")))
    info.radar.range_spacing = *length / 2;
  if (!find_date(std::filesystem::path(files->raster).filename().string()))
    info.radar.date = date_of_clock(header);
  const RawLayout layout = locate_band(candidate, info, Interleave::bsq, 0);
  return open_described(std::move(info), layout);
}

}  // namespace halocorr
