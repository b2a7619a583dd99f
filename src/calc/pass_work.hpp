#pragma once

#include "decomposition/tile_work.hpp"
#include "kernels/image/pass.hpp"
#include "src/calc/inputs.hpp"

namespace halocorr::calc {

/// One pass over the inputs. A unit is a row, counted through all planes; or a whole plane, where a
/// function needs that.
class PassWork : public TileWork {
 public:
  /// `cells` go to the device with each tile. They must be filled by the time that it runs.
  PassWork(const Inputs& inputs, image::detail::Pass pass, std::span<const double> cells);

  [[nodiscard]] const image::detail::Pass& pass() const { return pass_; }
  [[nodiscard]] Index units() const { return pass_.extent().count() / unit_.count(); }

  [[nodiscard]] Index amount(Range units) const final { return units.size() * unit_.rows; }
  [[nodiscard]] Index halo_units() const final;
  [[nodiscard]] Index units_decoded_together() const final;
  [[nodiscard]] Footprint footprint(Device device, Index units) const final;
  [[nodiscard]] Index own_bytes(Device device, Index units, int threads) const final;
  void economise(Observer& observer) final;
  Jobs read(const Tile& tile) final;
  void compute(const Stream& stream, const Tile& tile) const final;

 protected:
  [[nodiscard]] Range rows_of(const Tile& tile) const { return tile.units.scaled(unit_.rows); }

 private:
  using Readers = std::map<Index, RasterReader*>;

  /// For each of the pass's targets.
  [[nodiscard]] virtual Index output_bytes(Index pixels) const = 0;

  /// Runs the program of one target. `scratch` is enough for a summary.
  virtual void finish(const Stream& stream, const image::detail::Stage& target,
                      const image::detail::Program& program, Bytes output, Bytes scratch) const = 0;

  /// Of an input in a tile. One plane is read once, however many the tile has.
  [[nodiscard]] Shape box_of(const RasterReader& reader, Index units) const;

  image::detail::Pass pass_;
  std::span<const double> cells_;
  Shape unit_;
  Readers readers_;  ///< By the input's number, in the order of the buffers.
};

}  // namespace halocorr::calc
