// ROI_PAC's .rsc header. MintPy writes one beside the rasters of other processors too, and then its
// keys PROCESSOR, DATA_TYPE, BYTE_ORDER, BANDS and INTERLEAVE say what the samples are.

#include <fmt/format.h>

#include <set>

#include "io/files/paths.hpp"
#include "io/formats/header.hpp"
#include "io/raster/sample_values.hpp"
#include "io/text/text_file.hpp"
#include "io/text/text_lines.hpp"
#include "runtime/compose.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

struct Contents {
  SampleType type;
  Index bands = 1;
  Interleave interleave = Interleave::bil;
};

/// MintPy keeps the processor's own keys, such as `width`, beside its `WIDTH`, and updates only the
/// one in capitals.
Header read_rsc(const std::string& path) {
  const std::vector<Line> lines = significant_lines(read_text_file(path, max_header_bytes));
  const auto key_of = [](const Line& line) {
    return line.text.substr(0, line.text.find_first_of(" \t"));
  };
  std::set<std::string> keys;
  for (const Line& line : lines) keys.insert(key_of(line));
  std::string text;
  for (const Line& line : lines) {
    const std::string key = key_of(line);
    if (key == upper_case(key) || !keys.contains(upper_case(key))) text += line.text + "\n";
  }
  return Header::parse(text, " \t", path);
}

bool has_extension(const std::string& raster, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, extension_of(raster)) > 0;
}

/// What ROI_PAC puts into a file of that extension.
std::optional<Contents> roi_pac_contents(const std::string& raster) {
  if (has_extension(raster, {".slc", ".int"})) return Contents{SampleType::complex64};
  if (has_extension(raster, {".amp"})) return Contents{SampleType::float32, 2, Interleave::bip};
  if (has_extension(raster, {".unw", ".cor", ".hgt", ".msk", ".trans"}))
    return Contents{SampleType::float32, 2};
  if (has_extension(raster, {".dem"})) return Contents{SampleType::int16};
  if (has_extension(raster, {".flg"})) return Contents{SampleType::uint8};
  return std::nullopt;
}

/// MintPy copies `image_format` from whichever .par file it finds, so for an SLC the size decides.
Contents gamma_contents(const std::string& raster, Index bytes_per_pixel) {
  if (has_extension(raster, {".slc", ".rslc"}))
    return {bytes_per_pixel == 4 ? SampleType::cint16 : SampleType::complex64};
  if (has_extension(raster, {".int", ".diff"})) return {SampleType::complex64};
  if (extension_of(raster).ends_with("rdc")) return {SampleType::float32, 2, Interleave::bip};
  return {SampleType::float32};
}

/// What the processor's files hold unless the header says otherwise.
std::optional<Contents> usual_contents(const std::string& processor, const std::string& raster,
                                       Index bytes_per_pixel) {
  if (processor == "gamma") return gamma_contents(raster, bytes_per_pixel);
  if (processor == "snap") return Contents{SampleType::float32, 1, Interleave::bsq};
  std::optional<Contents> contents = roi_pac_contents(raster);
  // Other processors often leave out the band of amplitudes.
  if (contents && processor != "roipac" && bytes_per_pixel == size_of(contents->type))
    contents->bands = 1;
  return contents;
}

/// By the names of NumPy, ISCE and GAMMA. MintPy's complex32 is a pair of int16.
SampleType stated_type(const Header& header) {
  using T = SampleType;
  const auto by_numpy = find_sample_type(header.word("DATA_TYPE").value_or(""));
  if (by_numpy) return *by_numpy == T::complex32 ? T::cint16 : *by_numpy;
  return header.choice<T>("DATA_TYPE", {{"bool", T::uint8},
                                        {"bool_", T::uint8},
                                        {"byte", T::uint8},
                                        {"short", T::int16},
                                        {"int", T::int32},
                                        {"long", T::int64},
                                        {"float", T::float32},
                                        {"double", T::float64},
                                        {"cshort", T::cint16},
                                        {"cfloat", T::complex64},
                                        {"cdouble", T::complex128},
                                        {"scomplex", T::cint16},
                                        {"fcomplex", T::complex64}});
}

Contents contents_of(const Candidate& candidate, const Header& header, const std::string& processor,
                     RasterInfo& info) {
  const Index bytes_per_pixel = File::open_to_read(info.files.at(0)).size() / info.shape.count();
  std::optional<Contents> contents = usual_contents(processor, info.files[0], bytes_per_pixel);
  const bool fits = contents && contents->bands * size_of(contents->type) == bytes_per_pixel;
  const HeaderlessLayout& given = candidate.source.headerless;
  const bool is_open = !contents || (!fits && processor == "gamma" && !given.is_fallback);
  // ROI_PAC hands the CI2 of its raw echoes down to every product.
  if (header.word("DATA_TYPE").value_or("ci2") != "ci2") {
    const SampleType type = stated_type(header);
    if (!contents || is_complex(type)) contents = Contents{type};
    // MintPy rewrites CI2 as float32, which for a complex raster is the type of its parts.
    if (!fits || type != part_of(contents->type) || header.text("BANDS")) contents->type = type;
  } else if (given.type && is_open) {
    contents = Contents{*given.type};
    info.described_by_user = true;
  }
  if (!contents) {
    throw InputError(
        compose("{} has an .rsc header, but no extension of ROI_PAC's, such as .slc, to tell "
                "its type. Give `dtype`.",
                info.name));
  }
  return {contents->type, header.count(header.first_of({"BANDS", "number_bands"}), contents->bands),
          header.interleave(header.first_of({"INTERLEAVE", "scheme"}), contents->interleave)};
}

bool is_big_endian(const Candidate& candidate, const Header& header, const std::string& processor,
                   RasterInfo& info) {
  if (header.text("BYTE_ORDER")) {
    return header.choice<bool>("BYTE_ORDER", {{"big-endian", true},
                                              {"big", true},
                                              {"b", true},
                                              {"1", true},
                                              {"little-endian", false},
                                              {"little", false},
                                              {"l", false},
                                              {"0", false}});
  }
  // MintPy copies ENVI's key `byte order` as it is, and here a key ends at the first space.
  if (const auto envi = header.text("byte"); envi && envi->starts_with("order"))
    return envi->ends_with('1');
  return processor == "gamma" || processor == "snap" || unstated_byte_order(candidate, info);
}

/// `YYMMDD` or `YYYYMMDD`.
std::optional<Date> rsc_date(const Header& header) {
  const std::string date = header.word("DATE").value_or("");
  if (date.size() != 6) return parse_date(date);
  return parse_date((date < "70" ? "20" : "19") + date);
}

std::optional<Georeferencing> rsc_grid(const Header& header) {
  const auto x = header.number("X_FIRST");
  const auto y = header.number("Y_FIRST");
  if (!x || !y) return std::nullopt;
  const std::string projection = header.word("PROJECTION").value_or("ll");
  const bool in_degrees = (projection == "ll" || projection == "latlon") &&
                          header.word("X_UNIT").value_or("degrees").starts_with("deg") &&
                          header.word("DATUM").value_or("wgs84") == "wgs84";
  const auto epsg =
      static_cast<Index>(std::min(header.measure("EPSG").value_or(in_degrees ? 4326 : 0), 1e9));
  return header.grid(
      "X_STEP",
      {*x, header.number("X_STEP").value_or(0), 0, *y, 0, header.number("Y_STEP").value_or(0)},
      crs_from_epsg(epsg));
}

}  // namespace

std::unique_ptr<RasterReader> open_roi_pac(const Candidate& candidate) {
  const auto files = pair_by_suffix(candidate.name.file, ".rsc");
  if (!files) return nullptr;
  // MintPy writes an .rsc beside GMT's grids and GeoTIFFs too, which describe themselves.
  if (candidate.head.starts_with("CDF\x01") || candidate.head.starts_with("CDF\x02") ||
      starts_as_tiff(candidate.head)) {
    if (auto reader = try_gdal(candidate)) return reader;
  }
  const Header header = read_rsc(files->header);
  RasterInfo info{
      files->raster,
      {files->raster, files->header},
      "roi_pac",
      {header.count(header.first_of({"FILE_LENGTH", "LENGTH"})), header.count("WIDTH")}};
  check_raster_shape(files->header, info.shape);
  if (const Index rows = header.count("LENGTH", info.shape.rows); rows != info.shape.rows) {
    info.remarks.push_back({fmt::format(
        "{} contradicts itself: FILE_LENGTH is {}, but LENGTH is {}. FILE_LENGTH is used.",
        files->header, info.shape.rows, rows)});
  }
  const std::string processor = replaced(header.word("PROCESSOR").value_or("roipac"), "_", "");
  const Contents contents = contents_of(candidate, header, processor, info);
  info.bands = contents.bands;
  info.encoding.type = contents.type;
  info.encoding.big_endian = is_big_endian(candidate, header, processor, info);
  if (header.word("NO_DATA_VALUE").value_or("none") != "none")
    info.encoding.no_data = no_data_of(header.number("NO_DATA_VALUE").value_or(0), contents.type);
  info.georeferencing = rsc_grid(header);
  info.radar = {.wavelength = header.measure("WAVELENGTH"),
                .range_spacing = header.measure("RANGE_PIXEL_SIZE"),
                .azimuth_spacing = header.measure("AZIMUTH_PIXEL_SIZE"),
                .near_range = header.measure("STARTING_RANGE"),
                .date = rsc_date(header)};
  const RawLayout layout = locate_band(candidate, info, contents.interleave, 0);
  return open_described(
      std::move(info), layout,
      {header.number("Z_SCALE").value_or(1), header.number("Z_OFFSET").value_or(0)});
}

}  // namespace halocorr
