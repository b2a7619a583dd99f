#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/raster_reader.hpp"

namespace halocorr {

/// What the user says of a file that does not describe itself.
struct HeaderlessLayout {
  std::optional<Shape> shape;
  std::optional<SampleType> type;
  bool big_endian = false;
  Index offset = 0;
};

enum class SampleKind : std::uint8_t { any, real, complex };

/// A raster as the user names it.
struct RasterSource {
  std::string name;  ///< `FILE` or `FILE:/dataset`.
  HeaderlessLayout headerless;
};

/// The two parts of `FILE:/dataset`. The name of a file that exists is never split.
struct RasterName {
  std::string file;
  std::string dataset;
};
RasterName split_raster_name(const std::string& name);

/// Opens a raster in whichever format it has. `kind` picks among the datasets of a file, and a
/// raster of the other kind is refused.
std::unique_ptr<RasterReader> open_raster(const RasterSource& source, SampleKind kind);

}  // namespace halocorr
