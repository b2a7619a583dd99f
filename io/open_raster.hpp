#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/raster/raster_reader.hpp"

namespace halocorr {

/// What the user says of a file that does not describe itself.
struct HeaderlessLayout {
  std::optional<Shape> shape;
  std::optional<SampleType> type;
  bool big_endian = false;
  Index offset = 0;
  bool states_byte_order = false;  ///< Tells a chosen little-endian from the default.
  bool is_fallback = false;  ///< Taken over from another input, so a header may well say otherwise.

  [[nodiscard]] std::optional<bool> stated_byte_order() const {
    return big_endian || states_byte_order ? std::optional(big_endian) : std::nullopt;
  }
};

enum class SampleKind : std::uint8_t { any, real, complex };

/// One image of a NISAR or OPERA product. In a request, an empty part is left to the default.
struct Channel {
  std::string frequency;     ///< `A` or `B`. OPERA has none.
  std::string polarization;  ///< Such as `HH`.
};

/// A raster as the user names it.
struct RasterSource {
  std::string name;  ///< `FILE` or `FILE:/dataset`.
  HeaderlessLayout headerless;
  std::optional<Index> band;  ///< From 1. A file of one band ignores it.
  Channel channel;
  int depth = 0;            ///< How many VRT files lead to it.
  bool all_planes = false;  ///< Set by `open_planes`.
  std::string header;       ///< GAMMA's parameter file, where a list names it.
};

/// The two parts of `FILE:/dataset`. The name of a file that exists is never split.
struct RasterName {
  std::string file;
  std::string dataset;
};
RasterName split_raster_name(const std::string& name);

/// Whether it is a name such as `NETCDF:"a.nc":phase` or `/vsizip/a.zip/b.tiff`.
bool is_gdal_name(const std::string& name);

/// Opens a raster in whichever format it has. `kind` picks among the datasets of a file, and a
/// raster of the other kind is refused. So is a file of several bands if none is named, except that
/// `any` takes the first.
std::unique_ptr<RasterReader> open_raster(const RasterSource& source, SampleKind kind);

/// Opens an array of two or more dimensions as one tall raster, with its planes one below another:
/// row r of plane p is row `p * plane_shape().rows + r`. A band, if one is named, picks one plane.
/// A file whose bands are not the planes of an array is refused unless one is named.
std::unique_ptr<RasterReader> open_planes(RasterSource source, SampleKind kind = SampleKind::any);

/// The complex images that a source stands for: the planes or bands of a file that has several, or
/// the complex bands of a SNAP product; or else the source itself.
std::vector<RasterSource> images_in(const RasterSource& source);

/// Throws an `InputError` if `source` names a band after the first, and the raster has only one.
void check_band_was_used(const RasterSource& source, const RasterInfo& info);

}  // namespace halocorr
