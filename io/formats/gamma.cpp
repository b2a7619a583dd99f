#include <fmt/format.h>

#include "io/files/paths.hpp"
#include "io/formats/header.hpp"
#include "io/text/text_lines.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

/// `2017 4 11`, perhaps with a time after it.
std::optional<Date> date_in(const Header& header) {
  const std::string text = header.text("date").value_or("");
  const auto words = split_words(text, " \t");
  if (words.size() < 3) return find_date(text);
  const auto part = [&](std::size_t i) { return parse_count(words[i]).value_or(0); };
  return make_date(part(0), part(1), part(2));
}

/// A reader without samples, so that `info` can describe a .par file that stands alone.
class AbsentRaster final : public RasterReader {
 public:
  using RasterReader::RasterReader;

 private:
  Jobs plan_read(Box /*box*/, Bytes /*rows*/) override {
    throw InputError(fmt::format("{} is missing. Put it beside its .par file.", info().files[0]));
  }
};

/// The corner that a DEM header gives is the centre of the first pixel.
std::optional<Georeferencing> dem_grid(const Header& header) {
  const std::string projection = header.word("DEM_projection").value_or("");
  const bool in_degrees = projection == "eqa";
  const auto number = [&](const char* key) {
    const auto value = header.number(key);
    if (!value) header.refuse(key, "a number");
    return *value;
  };
  const double across = number(in_degrees ? "post_lon" : "post_east");
  const double down = number(in_degrees ? "post_lat" : "post_north");
  const double x = number(in_degrees ? "corner_lon" : "corner_east");
  const double y = number(in_degrees ? "corner_lat" : "corner_north");
  Index epsg = 0;
  const std::string datum =
      header.word(header.first_of({"datum_name", "ellipsoid_name"})).value_or("wgs");
  if (datum.starts_with("wgs") && in_degrees) epsg = 4326;
  if (datum.starts_with("wgs") && projection == "utm") {
    const double zone = std::abs(number("projection_zone"));
    if (!(zone >= 1 && zone <= 60)) header.refuse("projection_zone", "a UTM zone");
    epsg = (number("false_northing") > 0 ? 32700 : 32600) + static_cast<Index>(zone);
  }
  return header.grid(in_degrees ? "post_lon" : "post_east",
                     {x - across / 2, across, 0, y - down / 2, 0, down}, crs_from_epsg(epsg));
}

ReaderPointer open_gamma_dem(const Candidate& candidate, const HeaderAndRaster& files,
                             const Header& header) {
  RasterInfo info{files.raster,
                  {files.raster, files.header},
                  "gamma",
                  {header.count("nlines"), header.count("width")},
                  {header.choice<SampleType>("data_format", {{"real*4", SampleType::float32},
                                                             {"integer*2", SampleType::int16}}),
                   true}};
  info.georeferencing = dem_grid(header);
  const RawLayout layout = locate_band(candidate, info, Interleave::bsq, 0);
  return open_described(
      std::move(info), layout,
      {header.number("DEM_scale").value_or(1), header.number("DEM_hgt_offset").value_or(0)});
}

/// The header of `x.dem` is `x.dem.par`, or by GAMMA's own habit `x.dem_par`.
std::optional<HeaderAndRaster> find_gamma_files(const Candidate& candidate) {
  const std::string& named = candidate.name.file;
  if (!candidate.source.header.empty()) return HeaderAndRaster{candidate.source.header, named};
  if (auto files = pair_by_suffix(named, ".par")) return files;
  if (extension_of(named) == ".dem_par")
    return HeaderAndRaster{named, named.substr(0, named.size() - 4)};
  const auto header = extension_of(named) == ".dem" ? find_beside(named, "_par") : std::nullopt;
  return header ? std::optional(HeaderAndRaster{*header, named}) : std::nullopt;
}

}  // namespace

std::unique_ptr<RasterReader> open_gamma(const Candidate& candidate) {
  const auto files = find_gamma_files(candidate);
  if (!files) return nullptr;
  const Header header = Header::read(files->header, ":");
  if (header.text("DEM_projection")) return open_gamma_dem(candidate, *files, header);
  const auto type = header.choice<SampleType>("image_format", {{"fcomplex", SampleType::complex64},
                                                               {"scomplex", SampleType::cint16},
                                                               {"float", SampleType::float32},
                                                               {"short", SampleType::int16},
                                                               {"byte", SampleType::uint8}});
  RasterInfo info{files->raster,
                  {files->raster, files->header},
                  "gamma",
                  {header.count("azimuth_lines"), header.count("range_samples")},
                  {type, true}};
  info.radar = {.wavelength = wavelength_of(header.measure("radar_frequency")),
                .range_spacing = header.measure("range_pixel_spacing"),
                .azimuth_spacing = header.measure("azimuth_pixel_spacing"),
                .azimuth_time_interval = header.measure("azimuth_line_time"),
                .near_range = header.measure("near_range_slc"),
                .date = date_in(header)};
  check_raster_shape(files->header, info.shape);
  if (info.shape.cols > max_side) header.refuse("range_samples", "within the limits of a raster");
  if (info.shape.rows > max_side) header.refuse("azimuth_lines", "within the limits of a raster");
  const Index line_header = header.count("line_header_size", 0);
  if (line_header > max_header_bytes) header.refuse("line_header_size", "at most 4 MiB");
  if (candidate.kind == SampleKind::any && !is_present(files->raster)) {
    info.name = files->header;
    return std::make_unique<AbsentRaster>(std::move(info));
  }

  const File file = File::open_to_read(files->raster);
  const Index row_stride = line_header + info.shape.cols * size_of(type);
  if (file.size() != info.shape.rows * row_stride) {
    throw InputError(fmt::format(
        "{} holds {} bytes, but {} describes {} {}{} ({} bytes). Is this the right .par file?",
        files->raster, file.size(), files->header, to_string(info.shape),
        printable(header.text("image_format").value_or("")),
        line_header == 0 ? "" : fmt::format(" with {} bytes before each line", line_header),
        info.shape.rows * row_stride));
  }
  return open_described(std::move(info), {line_header, false, row_stride});
}

}  // namespace halocorr
