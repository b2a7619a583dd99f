#pragma once

#include <memory>

#include "io/raster/raster_reader.hpp"

// All that the program asks of GDAL. GDAL brings in over a hundred libraries, so it lives in a
// module that is loaded when a file needs it. Failures are thrown as `Error`s.

namespace halocorr::gdal {

/// Where a band lies in its file, if it is plain samples.
struct PlainBand {
  std::string file;
  Index offset;
  Index row_stride;
  Index sample_stride;
  bool big_endian;
};

struct BandFacts {
  std::string type;  ///< GDAL's name for it.
  Shape block;
  std::optional<double> no_data;
  double scale = 1;
  double offset = 0;
  std::optional<PlainBand> plain;
  std::string name;
  bool has_palette = false;
  bool has_mask = false;  ///< Whether a mask or an alpha band says which samples are valid.
  std::vector<double> missing_values;  ///< CF's. GDAL passes them over beside a `_FillValue`.
};

/// A band, counted from 0, or the uint8 mask of its valid samples.
struct Band {
  Index index = 0;
  bool is_mask = false;
};

using Metadata = std::vector<std::pair<std::string, std::string>>;

struct DatasetFacts {
  std::string driver;
  Shape shape;
  Index bands = 0;
  std::optional<GeoTransform> transform;
  std::string wkt;
  std::vector<std::string> files;
  std::vector<std::string> subdatasets;
  Metadata metadata;
};

/// An open file, for one thread at a time. Bands count from 0, and samples are in their own type.
class Dataset {
 public:
  virtual ~Dataset() = default;
  [[nodiscard]] virtual DatasetFacts facts() = 0;
  [[nodiscard]] virtual BandFacts band_facts(Index band) = 0;
  virtual void read(Band band, Box box, Bytes rows, Index row_stride) = 0;

  /// Whole rows of one band. They count on through the bands.
  virtual void write(Range rows, ConstBytes samples) = 0;

  /// Reports what the destructor cannot.
  virtual void close() = 0;
};

class Module {
 public:
  virtual ~Module() = default;

  /// Null if no driver knows the file.
  [[nodiscard]] virtual std::unique_ptr<Dataset> open(const std::string& name) const = 0;

  /// A GeoTIFF with the shape, georeferencing and metadata of `facts`, and a band for each name.
  [[nodiscard]] virtual std::unique_ptr<Dataset> create_geotiff(
      const std::string& path, const DatasetFacts& facts, const BandFacts& band,
      const std::vector<std::string>& names) const = 0;

  /// Copies a GeoTIFF, with a `compression` that GDAL knows unless that is empty.
  virtual void repack_geotiff(const std::string& from, const std::string& to,
                              const std::string& compression, bool is_cloud_optimised) const = 0;

  /// Empty if the definition is not understood.
  [[nodiscard]] virtual std::string wkt_of(const std::string& definition) const = 0;
  [[nodiscard]] virtual bool same_crs(const std::string& wkt, const std::string& other) const = 0;

  /// Takes points from one system to another. Those that have no place there become NaN.
  virtual void transform(const std::string& from, const std::string& to, std::span<double> x,
                         std::span<double> y) const = 0;

  /// Turns points on a map into columns and rows, or NaN. The first pixel reaches from 0 to 1.
  using Locator = std::function<void(std::span<double> x, std::span<double> y)>;

  /// For a raster whose pixels have their centres at these points. NaN stands for an unknown one.
  [[nodiscard]] virtual Locator locator(Shape shape, std::vector<double> x,
                                        std::vector<double> y) const = 0;
};

/// Null if the module was not built, or GDAL is not installed.
const Module* find_module();

/// Throws an `InputError` that starts with `name` where `find_module` gives null.
const Module& require_module(const std::string& name);

/// GDAL's name for a type, or empty.
std::string type_name(SampleType type);

}  // namespace halocorr::gdal

/// The module's one symbol. It gives null if the GDAL that was loaded is of another release.
extern "C" const halocorr::gdal::Module* halocorr_gdal_module();
