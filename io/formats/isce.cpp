// ISCE2's .xml header. The path that it records is often stale, so the raster is the file that has
// the header's own name.

#include "io/formats/header.hpp"
#include "io/formats/xml.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

void add_properties(Header& header, pugi::xml_node parent, const std::string& prefix) {
  for (const pugi::xml_node property : parent.children("property")) {
    const pugi::xml_node value = property.child("value");
    header.add(prefix + property.attribute("name").value(),
               value.empty() ? property.child_value() : value.child_value());
  }
}

Header read_header(const std::string& path) {
  const pugi::xml_document document = read_xml(path);
  Header header(path);
  add_properties(header, document.document_element(), "");
  for (const pugi::xml_node component : document.document_element().children("component")) {
    add_properties(header, component, std::string(component.attribute("name").value()) + " ");
  }
  return header;
}

/// A geocoded image has degrees for coordinates, and runs southwards. The others count pixels.
std::optional<Georeferencing> grid_in(const Header& header, Index rows) {
  const auto number = [&](const char* key) { return header.number(key).value_or(0); };
  const GeoTransform transform{number("coordinate1 startingvalue"),
                               number("coordinate1 delta"),
                               0,
                               number("coordinate2 startingvalue"),
                               0,
                               number("coordinate2 delta")};
  if (transform[5] >= 0) return std::nullopt;
  const bool in_degrees = std::abs(transform[0]) <= 360 && std::abs(transform[3]) <= 90 &&
                          std::abs(transform[3] + transform[5] * static_cast<double>(rows)) <= 90.5;
  return make_georeferencing(transform, crs_from_epsg(in_degrees ? 4326 : 0));
}

}  // namespace

std::unique_ptr<RasterReader> open_isce(const Candidate& candidate) {
  const auto files = pair_by_suffix(candidate.name.file, ".xml");
  if (!files || !starts_with_element(files->header, "imagefile")) return nullptr;
  const Header header = read_header(files->header);
  const auto type = header.choice<SampleType>("data_type", {{"cfloat", SampleType::complex64},
                                                            {"cdouble", SampleType::complex128},
                                                            {"cshort", SampleType::cint16},
                                                            {"float", SampleType::float32},
                                                            {"double", SampleType::float64},
                                                            {"byte", SampleType::uint8},
                                                            {"short", SampleType::int16},
                                                            {"int", SampleType::int32},
                                                            {"long", SampleType::int64}});
  const bool big_endian = header.choice<bool>(
      "byte_order", {{"l", false}, {"b", true}, {"little", false}, {"big", true}}, false);
  const auto side = [&](const char* key, const char* other_key) {
    return header.count(!header.text(key) && header.text(other_key) ? other_key : key);
  };
  RasterInfo info{files->raster,
                  {files->raster, files->header},
                  "isce",
                  {side("length", "coordinate2 size"), side("width", "coordinate1 size")},
                  {type, big_endian}};
  info.bands = header.count("number_bands", 1);
  info.georeferencing = grid_in(header, info.shape.rows);
  return open_described(candidate, std::move(info), header.interleave("scheme"), 0);
}

}  // namespace halocorr
