#pragma once

#include <map>

#include "kernels/common/arena.hpp"
#include "runtime/view.hpp"
#include "src/run/cell_grid.hpp"
#include "src/run/job.hpp"
#include "src/run/reading_work.hpp"

namespace halocorr {

/// A tile's inputs on the device: the same rows of every raster, cropped to the region.
struct RasterInputs {
  std::vector<RasterView> rasters;
  Range rows;  ///< The rows of cells that they cover: the tile's, and its halo within the scene.
  std::span<const Bytes> carried;  ///< The same rows of the planes of `Needs::reads`.
  ConstBytes constants;

  /// Null for an absent index.
  [[nodiscard]] RasterView raster(std::optional<Index> index) const {
    return index ? rasters.at(*index) : RasterView{};
  }
};

/// A tile's rows of the result, on the device.
class RasterOutputs {
 public:
  struct LayerRows {
    std::string name;
    SampleType type;
    Range planes;
    std::size_t index;  ///< Among the layers of the result.
  };

  RasterOutputs(const std::vector<LayerRows>& layers, const Tile& tile, Index cols)
      : layers_(layers), tile_(tile), shape_{tile.units.size(), cols} {}

  [[nodiscard]] Range rows() const { return tile_.units; }
  [[nodiscard]] Shape shape() const { return shape_; }

  /// One of the work's planes of a layer. They follow one another. Null if it has no such layer.
  template <typename T>
  [[nodiscard]] View2D<T> plane(std::string_view layer, Index index = 0) const {
    const auto found = std::ranges::find(layers_, layer, &LayerRows::name);
    if (found == layers_.end()) return {};
    if (size_of(found->type) != Index{sizeof(T)} || index >= found->planes.size())
      throw std::invalid_argument("the layer " + found->name + " has no such plane or type");
    return {reinterpret_cast<T*>(bytes(found - layers_.begin()).data()) + index * shape_.count(),
            shape_};
  }

  /// All planes of a layer, by its place among those that the work computes.
  [[nodiscard]] Bytes bytes(std::size_t layer) const { return tile_.outputs.at(layer); }

  /// The tile's rows of the planes of `Needs::writes`.
  [[nodiscard]] std::span<const Bytes> carried() const {
    return {tile_.outputs.begin() + std::ssize(layers_), tile_.outputs.end() - 1};
  }

  /// Whole numbers that are added up over all tiles and ranks. The kernel sets every one.
  [[nodiscard]] Index* sums() const {
    return reinterpret_cast<Index*>(tile_.outputs.back().data());
  }

 private:
  const std::vector<LayerRows>& layers_;
  const Tile& tile_;
  Shape shape_;
};

/// Work that turns rasters into the layers of a result, a band of rows at a time. A command says
/// what it needs, and writes only `compute_rows`. A unit is a row of cells in every plane.
class RasterWork : public ReadingWork {
 public:
  struct Needs {
    Halo halo;       ///< Rows of cells, above and below a cell, on which its value depends.
    Index sums = 0;  ///< How many `RasterOutputs::sums` there are.
    double operations_per_cell = 0;  ///< A rough count, through all planes.

    /// If the first so many rasters are all void in a tile's own rows, then every layer is NaN
    /// there and the sums are 0, without any arithmetic. The layers must be float32 or complex64.
    Index deciding_rasters = 0;

    /// Whether void areas cost little for another reason than `deciding_rasters`.
    bool is_uneven = false;

    /// Whether the rows of samples that fill no whole cell are read, with the last row of cells.
    bool leftover_rows = false;

    /// For the layers of which it computes only some planes, or none.
    std::map<std::string, Range> planes;

    /// As in `Stage`. Each has a row for each row of cells, or for each row of samples that is
    /// read.
    std::vector<ScratchPlane*> reads;
    std::vector<ScratchPlane*> writes;
  };

  /// It computes the layers of `layout` whose last two axes are the first two, which are the
  /// grid's.
  RasterWork(RasterSet inputs, const CellGrid& grid, const ResultLayout& layout,
             const Needs& needs);

  [[nodiscard]] Stage stage();

  /// A job with this work as its only stage.
  [[nodiscard]] CommandJob job(std::string command, ResultLayout layout, OutputForm output);

  /// Collective, after the stage. The sums of all tiles.
  [[nodiscard]] std::vector<Int128> total_sums(Reduction& reduction) const;

  [[nodiscard]] Footprint footprint(Device device, Index units) const final;
  [[nodiscard]] std::vector<Range> shared_input(Range earlier, Range units) const final;
  Jobs read(const Tile& tile) final;
  [[nodiscard]] std::vector<InputPiece> pieces(const Tile& tile, Index most_bytes) const final;
  [[nodiscard]] bool fill_if_void(const Tile& tile) const final;
  void compute(const Stream& stream, const Tile& tile) const final;
  void write(const Tile& tile) const final;
  void retire(const Tile& tile) final;
  std::vector<Int128> checkpoint() final { return sums_; }
  void restore(std::span<const Int128> sums) final;

 protected:
  [[nodiscard]] const CellGrid& grid() const { return grid_; }

 private:
  /// Fills all of `out`. No bit may depend on where the tile starts or ends.
  virtual void compute_rows(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                            Arena& arena) const = 0;

  /// Takes from `arena` all that `compute_rows` takes for inputs of `samples` and outputs of
  /// `cells`.
  virtual void reserve(Arena& /*arena*/, Device /*device*/, Shape /*samples*/,
                       Shape /*cells*/) const {}

  [[nodiscard]] Shape band_shape(Index units) const final;
  [[nodiscard]] TileTraits own_traits() const final;
  [[nodiscard]] Range with_halo(Range units) const;

  /// The rows of cells that a tile reads: all that it needs, less those that it keeps.
  [[nodiscard]] Range rows_to_read(const Tile& tile) const;

  /// A raster or a scratch plane, as rows of bytes.
  struct Plane {
    Index rows;
    Index row_bytes;
  };

  /// The rasters come first, and then the scratch planes.
  [[nodiscard]] Plane input(std::size_t index) const;
  [[nodiscard]] std::size_t input_count() const { return rasters().size() + needs_.reads.size(); }

  /// Jobs that read some of an input's own rows.
  [[nodiscard]] Jobs read_input(std::size_t index, Range rows, Bytes to) const;

  /// Those of the samples, or of a plane with so many `rows`, that belong to some rows of cells.
  [[nodiscard]] Range sample_rows(Range units) const;
  [[nodiscard]] Range rows_of(Index rows, Range units) const;

  /// The most rows that so many rows of cells have in such a plane.
  [[nodiscard]] Index most_rows(Index rows, Index units) const;

  /// Where some rows of cells lie in the buffer that a tile of `units` has for an input.
  [[nodiscard]] Range place_of(Range rows, Range units, std::size_t index) const;

  CellGrid grid_;
  Shape cells_;
  Index sample_rows_;  ///< That are read.
  Needs needs_;
  std::vector<RasterOutputs::LayerRows> layers_;
  std::vector<RowWriter> writers_;
  std::vector<Int128> sums_;
};

}  // namespace halocorr
