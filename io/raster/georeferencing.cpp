#include "io/raster/georeferencing.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/gdal/module.hpp"
#include "io/text/text_lines.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

constexpr std::string_view wgs84 =
    R"(GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563,)"
    R"(AUTHORITY["EPSG","7030"]],AUTHORITY["EPSG","6326"]],PRIMEM["Greenwich",0],)"
    R"(UNIT["degree",0.0174532925199433],AXIS["Latitude",NORTH],AXIS["Longitude",EAST],)"
    R"(AUTHORITY["EPSG","4326"]])";

std::string utm_wkt(UtmZone zone, Index code) {
  return fmt::format(R"(PROJCS["WGS 84 / UTM zone {}{}",{},PROJECTION["Transverse_Mercator"],)"
                     R"(PARAMETER["latitude_of_origin",0],PARAMETER["central_meridian",{}],)"
                     R"(PARAMETER["scale_factor",0.9996],PARAMETER["false_easting",500000],)"
                     R"(PARAMETER["false_northing",{}],UNIT["metre",1],AXIS["Easting",EAST],)"
                     R"(AXIS["Northing",NORTH],AUTHORITY["EPSG","{}"]])",
                     zone.number, zone.south ? 'S' : 'N', wgs84, zone.central_meridian(),
                     zone.false_northing(), code);
}

/// The system's own code closes its WKT. Codes that lie deeper are those of its parts.
Index epsg_in(std::string_view wkt) {
  const std::size_t at = wkt.rfind("\"EPSG\"");
  if (at == std::string_view::npos || std::ranges::count(wkt.substr(at), ']') != 2) return 0;
  const auto words = split_words(wkt.substr(at), "\", ]\n");
  return words.size() == 2 ? parse_count(words[1]).value_or(0) : 0;
}

std::array<double, 2> corner(const GeoTransform& t, Index row, Index col) {
  const auto down = static_cast<double>(row);
  const auto across = static_cast<double>(col);
  return {t[0] + across * t[1] + down * t[2], t[3] + across * t[4] + down * t[5]};
}

}  // namespace

std::optional<UtmZone> utm_zone_of(Index epsg) {
  if (!Range{32601, 32661}.contains(epsg) && !Range{32701, 32761}.contains(epsg)) return {};
  return UtmZone{epsg % 100, epsg > 32700};
}

Crs crs_from_epsg(Index code) {
  if (code <= 0) return {};
  if (code == 4326) return {std::string(wgs84), code};
  if (const auto zone = utm_zone_of(code)) return {utm_wkt(*zone, code), code};
  const gdal::Module* const module = gdal::find_module();
  return {module == nullptr ? "" : module->wkt_of(fmt::format("EPSG:{}", code)), code};
}

Crs crs_from_text(std::string_view text) {
  text = trim(text);
  if (text.empty()) return {};
  if (lower_case(text).starts_with("epsg:")) {
    return crs_from_epsg(parse_count(text.substr(5)).value_or(0));
  }
  std::string wkt(text);
  if (!text.ends_with(']')) {
    const gdal::Module* const module = gdal::find_module();
    wkt = module == nullptr ? "" : module->wkt_of(wkt);
  }
  std::ranges::replace_if(wkt, [](char c) { return c == '\n' || c == '\t' || c == '\r'; }, ' ');
  return {wkt, epsg_in(wkt)};
}

std::string to_string(const Crs& crs) {
  return crs.epsg != 0 ? fmt::format("EPSG:{}", crs.epsg) : crs.wkt;
}

bool same_crs(const Crs& a, const Crs& b) {
  if (a.epsg != 0 && b.epsg != 0) return a.epsg == b.epsg;
  if (a.wkt.empty() || b.wkt.empty() || a.wkt == b.wkt) return true;
  const gdal::Module* const module = gdal::find_module();
  return module == nullptr ? a.is_geographic() == b.is_geographic()
                           : module->same_crs(a.wkt, b.wkt);
}

std::optional<GeoTransform> parse_transform(std::string_view text) {
  const auto words = split_words(text, ", \t\n");
  GeoTransform transform{};
  if (words.size() != transform.size()) return std::nullopt;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto number = parse_number(words[i]);
    if (!number) return std::nullopt;
    transform.at(i) = *number;
  }
  return transform;
}

std::optional<Georeferencing> make_georeferencing(const GeoTransform& transform, Crs crs) {
  const GeoTransform& t = transform;
  const bool identity = t == GeoTransform{0, 1, 0, 0, 0, 1} ||
                        (t == GeoTransform{0, 1, 0, 0, 0, -1} && to_string(crs).empty());
  if (identity || !std::isnormal(t[1] * t[5] - t[2] * t[4]) || !std::isfinite(t[0] + t[3])) {
    return std::nullopt;
  }
  return Georeferencing{transform, std::move(crs)};
}

Georeferencing grid_of_cells(const Georeferencing& samples, Box region, Shape looks) {
  const GeoTransform& t = samples.transform;
  const auto [x, y] = corner(t, region.rows.begin, region.cols.begin);
  const auto rows = static_cast<double>(looks.rows);
  const auto cols = static_cast<double>(looks.cols);
  return {{x, t[1] * cols, t[2] * rows, y, t[4] * cols, t[5] * rows}, samples.crs};
}

bool same_grid(const Georeferencing& a, const Georeferencing& b, Shape shape) {
  const GeoTransform& t = a.transform;
  const double tolerance = 0.01 * std::min(std::hypot(t[1], t[4]), std::hypot(t[2], t[5]));
  for (const Index row : {Index{0}, shape.rows}) {
    for (const Index col : {Index{0}, shape.cols}) {
      const auto here = corner(t, row, col);
      const auto there = corner(b.transform, row, col);
      if (std::hypot(here[0] - there[0], here[1] - there[1]) > tolerance) return false;
    }
  }
  return same_crs(a.crs, b.crs);
}

std::string to_string(const Georeferencing& grid) {
  const GeoTransform& t = grid.transform;
  std::string text = fmt::format("corner ({}, {}) and pixels of {} by {}", t[0], t[3], t[1], t[5]);
  if (grid.is_rotated()) text += fmt::format(", sheared by {} and {},", t[2], t[4]);
  const std::string system = to_string(grid.crs);
  if (system.empty()) return text;
  const auto quoted = split(system, '"');
  return text + " in " + printable(quoted[quoted.size() > 1 ? 1 : 0]);
}

}  // namespace halocorr
