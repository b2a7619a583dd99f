#pragma once

#include "io/open_raster.hpp"
#include "kernels/image/graph.hpp"
#include "runtime/observer.hpp"

namespace halocorr::calc {

/// The rasters and cubes of `calc` or `stats`, on one grid. A single plane may go with cubes.
class Inputs {
 public:
  Inputs(std::vector<RasterSource> sources, Observer& observer);

  [[nodiscard]] Index size() const { return std::ssize(readers_); }
  [[nodiscard]] RasterReader& reader(Index number) const { return *readers_.at(number); }
  [[nodiscard]] const RasterInfo& info(Index number) const { return reader(number).info(); }

  /// For an expression. Passes find its reader by `Input::number`.
  [[nodiscard]] image::Expression samples(Index number) const;

  [[nodiscard]] const std::optional<Georeferencing>& georeferencing() const { return grid_; }
  [[nodiscard]] std::vector<std::string> files() const;
  [[nodiscard]] Index bytes_read() const;

 private:
  void check_against_earlier(const RasterInfo& added) const;

  std::vector<std::unique_ptr<RasterReader>> readers_;
  std::optional<Georeferencing> grid_;
};

}  // namespace halocorr::calc
