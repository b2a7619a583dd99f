#pragma once

#include "io/raster/boxes.hpp"
#include "src/run/job.hpp"
#include "src/run/reading_work.hpp"

namespace halocorr {

/// Joins the layers of several results, on the host. A unit is a row of cells in every plane.
class MosaicWork final : public ReadingWork {
 public:
  /// `rasters` has all planes of each layer of the first input, then of the second, and so on. A
  /// cell is valid if any plane of the first layer has a value there.
  MosaicWork(const RasterSet& rasters, std::vector<Box> places, Shape cells);

  [[nodiscard]] Stage stage();

  [[nodiscard]] Footprint footprint(Device device, Index units) const override;
  Jobs read(const Tile& tile) override;
  void compute(const Stream& stream, const Tile& tile) const override;
  void write(const Tile& tile) const override;

 private:
  [[nodiscard]] Shape band_shape(Index units) const override { return {units, cells_.cols}; }
  [[nodiscard]] Index planes_of(Index layer) const { return rasters().info(layer).planes; }
  [[nodiscard]] Index sample_bytes(Index layer) const {
    return size_of(rasters().info(layer).encoding.type);
  }

  /// In a tile's buffer, from a row of the mosaic on.
  [[nodiscard]] Bytes input_rows(const Tile& tile, Index input, Index layer, Index plane,
                                 Index row) const;
  [[nodiscard]] Bytes output_rows(const Tile& tile, Index layer, Index plane, Index row) const;

  /// For each cell of a row: the first input in which it is valid, or else that covers it, or -1.
  [[nodiscard]] std::vector<Index> choose_inputs(const Tile& tile, Index row) const;
  void join_row(const Tile& tile, Index row) const;

  std::vector<Box> places_;
  Shape cells_;
  Index layers_;
  std::vector<RowWriter> writers_;
};

}  // namespace halocorr
