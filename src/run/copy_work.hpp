#pragma once

#include "src/run/job.hpp"

namespace halocorr {

/// Copies planes into the layers of a result, on the host. It does not count as work.
class CopyWork final : public TileWork {
 public:
  /// `from` becomes plane number `plane` of the result's layer number `layer`.
  void add(ScratchPlane& from, std::size_t layer, Index plane);

  [[nodiscard]] bool is_empty() const { return pieces_.empty(); }
  [[nodiscard]] Stage stage();

  [[nodiscard]] Index amount(Range /*units*/) const override { return 0; }
  [[nodiscard]] Footprint footprint(Device /*device*/, Index units) const override {
    return {{units * piece_bytes_}};
  }
  Jobs read(const Tile& tile) override;
  [[nodiscard]] bool fill_if_void(const Tile& /*tile*/) const override { return true; }
  void compute(const Stream& /*stream*/, const Tile& /*tile*/) const override {}
  void write(const Tile& tile) const override;

 private:
  /// A unit: some rows of a plane.
  struct Rows {
    const ScratchPlane* from;
    Range rows;
    std::size_t layer;
    Index plane;
  };

  [[nodiscard]] Bytes bytes_of(const Tile& tile, Index unit) const {
    return tile.inputs[0].subspan((unit - tile.units.begin) * piece_bytes_);
  }

  std::vector<ScratchPlane*> sources_;
  std::vector<Rows> pieces_;
  Index piece_bytes_ = 0;  ///< Of the largest.
  std::vector<RowWriter> writers_;
};

}  // namespace halocorr
