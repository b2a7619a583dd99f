#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "io/raster/georeferencing.hpp"
#include "io/raster/radar_facts.hpp"
#include "runtime/buffer.hpp"
#include "runtime/observer.hpp"
#include "runtime/sample_type.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {

/// Rows, and columns, that a raster can have.
inline constexpr Index max_side = (Index{1} << 31) - 1;

/// Samples that a raster can have.
inline constexpr Index max_samples = Index{1} << 48;

/// Throws an `InputError` about `name` if `shape` is empty or beyond the limits.
void check_raster_shape(const std::string& name, Shape shape);

/// How the plain samples of a raster lie in their file.
struct PlainStorage {
  std::string file;
  bool big_endian = false;
  Index offset = 0;
  std::string description;  ///< All that decides the values, in words. Headers that agree give one.
};

/// Something that the user should hear about the way in which a file is read.
struct Remark {
  std::string text;
  bool is_warning = true;

  friend bool operator==(const Remark&, const Remark&) = default;
};

struct RasterInfo {
  std::string name;                ///< For messages and results: the file, and any dataset in it.
  std::vector<std::string> files;  ///< All that it reads, which must not be overwritten.
  std::string format;
  Shape shape;
  Encoding encoding;
  Index header_bytes = 0;  ///< Skipped at the user's word, in a headerless file.
  std::optional<Georeferencing> georeferencing;
  RadarFacts radar;
  Index bands = 1;                 ///< Rasters of this shape in the file, of which this is one.
  Index band = 0;                  ///< Which, from 0.
  std::vector<Index> outer_shape;  ///< Where the bands are planes of an array, its other sides.
  Index planes = 1;                ///< That lie one below another in `shape`: see `open_planes`.
  bool has_palette = false;        ///< Whether its samples are the numbers of colours.
  std::optional<SampleType> unscaled_type;  ///< As stored, if the samples are converted.
  std::string header;  ///< The file that describes the samples, if that is another than theirs.
  std::optional<PlainStorage> storage;
  std::string scaling;             ///< The scale and the offset that are applied, in words.
  bool described_by_user = false;  ///< Whether options gave its type or its byte order.
  std::vector<Remark> remarks;

  [[nodiscard]] Shape plane_shape() const { return {shape.rows / planes, shape.cols}; }

  /// The sides of what is read, slowest first: those of the array, or of the one band.
  [[nodiscard]] std::vector<Index> array_shape() const;
};

/// Dimensions that an array in a .npy or HDF5 file can have.
inline constexpr std::size_t max_dimensions = 4;

/// Sets the shape, the outer shape and the bands from an array's two or more sides, slowest first.
/// Throws an `InputError` if it is empty or beyond the limits.
void set_array_shape(RasterInfo& info, const std::vector<Index>& sides);

/// The indices, slowest first, of entry number `flat` of an array in row-major order.
std::vector<Index> unravel(Index flat, const std::vector<Index>& sides);

/// Throws an `InputError` if there is no band, or all together pass the limit on samples.
void check_band_count(const RasterInfo& info);

/// Passes the raster's remarks on.
void tell_remarks(const RasterInfo& info, Observer& observer);

/// A 2-D array in a file. One thread calls it; the jobs that it hands out run on any.
class RasterReader {
 public:
  explicit RasterReader(RasterInfo info) : info_(std::move(info)) {}
  RasterReader(const RasterReader&) = delete;
  RasterReader& operator=(const RasterReader&) = delete;
  virtual ~RasterReader() = default;

  [[nodiscard]] const RasterInfo& info() const { return info_; }

  /// Adds to the remarks of `info`.
  void remark(Remark remark);

  /// Jobs that put the samples of `box` into `rows`, one row directly after another and in the
  /// raster's own encoding. Boxes are best asked for from the top down.
  Jobs read(Box box, Bytes rows);

  /// Memory that the reader allocates while `threads` read bands that together cover `box_shape`.
  /// With 0 threads it is what the reader holds between jobs.
  [[nodiscard]] virtual Index working_bytes(Shape /*box_shape*/, int /*threads*/) const {
    return 0;
  }

  /// Whether any thread may call `read` itself, and a few rows cost no more than their share.
  [[nodiscard]] virtual bool reads_in_pieces() const { return false; }

  /// Stops keeping decoded data between reads. Returns whether it did keep any.
  virtual bool drop_cache() { return false; }

  /// Frees what it has kept for later reads. No job of an earlier read may still be running.
  virtual void release_cache() {}

  /// How many rows are decoded at once, and kept for the reads that follow.
  [[nodiscard]] virtual Index rows_kept() const { return 0; }

  /// How many rows a read decodes besides its own, only to throw them away.
  [[nodiscard]] virtual Index rows_wasted() const { return 0; }

  [[nodiscard]] virtual Index bytes_read() const { return bytes_read_; }

 protected:
  [[nodiscard]] Index sample_bytes() const { return size_of(info_.encoding.type); }
  void count_read(Index bytes) { bytes_read_ += bytes; }

 private:
  /// `box` is inside the raster and not empty, and `rows` is exactly its size.
  virtual Jobs plan_read(Box box, Bytes rows) = 0;

  RasterInfo info_;
  std::atomic<Index> bytes_read_ = 0;
};

/// The values in a box of a raster, read on the calling thread. No-data is NaN. A complex sample
/// gives two numbers.
std::vector<double> read_values(RasterReader& raster, Box box);

}  // namespace halocorr
