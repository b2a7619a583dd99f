#pragma once

#include <memory>

#include "io/open_raster.hpp"

namespace halocorr {

/// Open rasters on one grid. A single plane may go with cubes of such planes. Copies of a set share
/// its readers.
class RasterSet {
 public:
  using Open = std::function<std::unique_ptr<RasterReader>(const RasterSource&)>;

  RasterSet() = default;

  /// `mend` ends the error for a raster that is on another grid.
  explicit RasterSet(std::string mend) : mend_(std::move(mend)) {}

  /// Opens each of the `sources` with `open`, at a frequency and polarization that all hold.
  void open(std::vector<RasterSource> sources, const Open& open, Observer& observer);

  /// The same, with `open_raster`.
  void open(std::vector<RasterSource> sources, SampleKind kind, Observer& observer);

  /// Checks the raster against the earlier ones, passes its remarks on, and returns its index.
  Index add(std::shared_ptr<RasterReader> reader, Observer& observer);

  /// For a raster whose planes do not correspond to those of the others.
  Index add_unchecked(std::shared_ptr<RasterReader> reader);

  /// Refuses a raster that is not on the grid of the set.
  void check_grid(const RasterInfo& added) const;

  /// Refuses a band after the first that `sources` name, if no raster of the set has several.
  void check_bands_were_used(const std::vector<RasterSource>& sources) const;

  /// The rasters with these indices, in that order.
  [[nodiscard]] RasterSet subset(const std::vector<Index>& indices) const;

  [[nodiscard]] Index size() const { return std::ssize(readers_); }
  [[nodiscard]] RasterReader& reader(Index index) const { return *readers_.at(index); }
  [[nodiscard]] const RasterInfo& info(Index index) const { return reader(index).info(); }

  /// That of the first raster which has any; with a coordinate system, if any has one.
  [[nodiscard]] std::optional<Georeferencing> georeferencing() const;

  /// For each of the radar's numbers, that of the first raster which states it.
  [[nodiscard]] RadarFacts radar() const;

  [[nodiscard]] std::vector<std::string> files() const;
  [[nodiscard]] Index bytes_read() const;

  // The rest answers the planner, for all the readers together. See `RasterReader`.

  [[nodiscard]] Index working_bytes(Shape box_shape, int threads) const;
  [[nodiscard]] bool reads_in_pieces() const;
  [[nodiscard]] Index rows_kept() const { return most(&RasterReader::rows_kept); }
  [[nodiscard]] Index rows_wasted() const { return most(&RasterReader::rows_wasted); }
  void drop_caches(Observer& observer) const;
  void release_caches() const;

 private:
  [[nodiscard]] Index most(Index (RasterReader::*count)() const) const;

  std::string mend_ = "Coregister all inputs onto one grid.";
  std::vector<std::shared_ptr<RasterReader>> readers_;
};

}  // namespace halocorr
