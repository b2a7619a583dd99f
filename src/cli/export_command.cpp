#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"
#include "src/cli/common_options.hpp"
#include "src/export.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* export_examples =
    R"(OUT ends in .tif (GeoTIFF); .img, .int or .cor (little-endian, with an ENVI header); .npy; or .png.
In it, {pair} or {date} stands for each plane's dates, and {index} for its number. Without those, a
GeoTIFF gets a band for each plane.

Examples:
  halocorr export out.h5:/coherence -o coherence.tif
  halocorr export stack.h5:/coherence --index 0 -o first.png
  halocorr export stack.h5:/interferogram -o 'ifg/{pair}.int' --nodata 0
  halocorr export pair.h5:/coherence -o map.tif --lat lat.rdr.full --lon lon.rdr.full
  halocorr export timeseries.nc:/displacement --at 120,300 -o history.csv
  halocorr export unwrapped.nc --to mintpy -o mintpy)";

std::optional<Geocoding> read_geocoding(const Arguments& arguments) {
  const auto latitude = arguments.text("lat");
  const auto longitude = arguments.text("lon");
  if (latitude && longitude) {
    Geocoding geocoding{{*latitude}, {*longitude}};
    geocoding.crs = arguments.text("crs").value_or(geocoding.crs);
    geocoding.spacing = arguments.number("spacing");
    return geocoding;
  }
  for (const char* name : {"lat", "lon", "crs", "spacing"}) {
    if (arguments.has(name))
      throw InputError(compose("`{}` is for geocoding, which needs both `lat` and `lon`.", name));
  }
  return std::nullopt;
}

void start_export(const Session& session) {
  const Arguments& arguments = session.arguments;
  ExportRequest request{read_sources(arguments, {arguments.text("layer").value_or("")})[0],
                        arguments.count("index")};
  if (lower_case(arguments.text("nodata").value_or("")) != "nan")
    request.no_data = arguments.number("nodata");
  request.pair = arguments.text("pair").value_or("");
  request.date = arguments.text("date").value_or("");
  request.compression = lower_case(arguments.text("compress").value_or(""));
  request.cloud_optimised = arguments.flag("cog");
  request.colormap = lower_case(arguments.text("colormap").value_or(""));
  request.colorbar = arguments.flag("colorbar");
  if (const auto ends = arguments.numbers("range", "LOW,HIGH"); !ends.empty())
    request.range = {ends[0], ends[1]};
  for (const std::string& point : arguments.all("at"))
    request.points.push_back(parse_cell("at", point));
  if (const auto program = arguments.text("to")) {
    if (lower_case(*program) != "mintpy") refuse_value("to", *program, "mintpy");
    request.to_mintpy = true;
  }
  request.geocoding = read_geocoding(arguments);
  summarise(session,
            run_export(session.ranks, request, read_run_options(session), session.console));
}

}  // namespace

Command export_command() {
  const Options own{
      {"index", "K", "The plane of a 3-D layer, from 0"},
      {"pair", "NAME", "The plane of that pair, such as 20180813_20180819"},
      {"date", "DATE", "The plane of that date"},
      {"nodata", "V", "Write this in place of NaN, at which snaphu stops"},
      {"compress", "METHOD", "For a GeoTIFF: deflate, lzw or zstd"},
      {"cog", "", "Make it cloud-optimised: tiled and compressed, with overviews"},
      {"colormap", "NAME", "For a PNG: grey, sequential, diverging or cyclic"},
      {"range", "LOW,HIGH", "The values at the ends of its scale"},
      {"colorbar", "", "Draw that scale below it"},
      {"at", "ROW,COL", "Write this cell's values in all planes to a .csv (repeatable)", false,
       true},
      {"lat", "RASTER", "Geocode: the latitude of each cell, or of each sample of the images"},
      {"lon", "RASTER", "The longitude, likewise"},
      {"crs", "EPSG:N", "The map's coordinate system (default EPSG:4326)"},
      {"spacing", "S", "The side of its pixels, in its units (default: 0.7 of a cell's width)"},
      {"to", "mintpy", "Write a result of unwrap or timeseries as MintPy's files, in a folder"}};
  return {.name = "export",
          .summary = "Write a layer as GeoTIFF, ENVI, .npy, PNG or CSV, or a result for MintPy",
          .operands = {{"layer", "LAYER", "FILE:/layer of a result, or any other raster", true}},
          .options = with_run_options({"output", "OUT", "The file to write (required)", true},
                                      with_raster_options(own)),
          .examples = export_examples,
          .run = start_export};
}

}  // namespace halocorr::cli
