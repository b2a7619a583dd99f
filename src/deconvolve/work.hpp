#pragma once

#include "src/deconvolve/cube_input.hpp"
#include "src/run/gathered_rows.hpp"
#include "src/run/job.hpp"

namespace halocorr {

/// What the passes over an exposure have found so far.
struct Starlight {
  std::vector<float> fits;   ///< Of the whole grid.
  std::vector<double> flux;  ///< Of each plane, if it is normalised.
  bool needs_refit = false;  ///< Whether the last fits had to guess at pixels.
  FluxDoubts doubts;
};

/// A pass over one exposure. A unit is a row in every plane. Its constants are the fits so far.
class CubeWork : public TileWork {
 public:
  [[nodiscard]] TileTraits traits() const final;
  [[nodiscard]] ConstBytes constants() const final {
    return std::as_bytes(std::span(starlight_.fits));
  }
  [[nodiscard]] Index own_bytes(Device device, Index units, int threads) const final;
  void economise(Observer& /*observer*/) final { cube_.reader->drop_cache(); }
  Jobs read(const Tile& tile) final;

 protected:
  CubeWork(const CubeInput& cube, const Deconvolver& deconvolver, Deconvolver::Step step,
           Starlight& starlight)
      : cube_(cube), deconvolver_(deconvolver), starlight_(starlight), step_(step) {}

  [[nodiscard]] Footprint footprint_with(std::vector<Index> outputs, Index units) const;
  [[nodiscard]] RasterView stored(const Tile& tile) const;

  const CubeInput& cube_;
  const Deconvolver& deconvolver_;
  Starlight& starlight_;
  Index exposure_ = 0;

 private:
  /// Of one plane.
  [[nodiscard]] Index room_bytes(Index units) const;

  Deconvolver::Step step_;
};

/// Measures each plane's flux, for the fits of the same round.
class MeasureWork final : public CubeWork {
 public:
  MeasureWork(const CubeInput& cube, const Deconvolver& deconvolver, Starlight& starlight);

  [[nodiscard]] Stage stage(Index exposure, int round, std::optional<int> owner);

  [[nodiscard]] Index amount(Range /*units*/) const override { return 0; }
  [[nodiscard]] Footprint footprint(Device device, Index units) const override;
  void compute(const Stream& stream, const Tile& tile) const override;
  void retire(const Tile& tile) override { sums_.put(tile.units, tile.outputs[0]); }
  std::vector<Int128> checkpoint() override;
  void restore(std::span<const Int128> sums) override { sums_.restore(sums); }

 private:
  GatheredRows sums_;
  bool refines_ = false;
};

/// Fits rows of the grid. Only rows of the result count as work, so these count as none.
class FitWork final : public CubeWork {
 public:
  /// Each stage leaves the fits of the whole grid in `starlight`.
  FitWork(const CubeInput& cube, const Deconvolver& deconvolver, Starlight& starlight);

  /// The first round fills holes from their neighbours. A later one fills them from the fits of the
  /// round before, and is needed only if there are any.
  [[nodiscard]] Stage stage(Index exposure, int round, std::optional<int> owner);

  [[nodiscard]] Index amount(Range /*units*/) const override { return 0; }
  [[nodiscard]] Footprint footprint(Device device, Index units) const override;
  void compute(const Stream& stream, const Tile& tile) const override;
  void retire(const Tile& tile) override;
  std::vector<Int128> checkpoint() override;
  void restore(std::span<const Int128> sums) override;

 private:
  GatheredRows growing_;
  bool refills_ = false;
  bool has_holes_ = false;
};

/// Subtracts the model from rows of the field, and writes them.
class SubtractWork final : public CubeWork {
 public:
  /// The layers of the result, and then the mean over wavelength of the input.
  enum Output : std::uint8_t { residual, collapsed, model, original };

  SubtractWork(const CubeInput& cube, const Deconvolver& deconvolver, Starlight& starlight,
               bool with_model);

  [[nodiscard]] Stage stage(Index exposure, std::optional<int> owner);

  /// Whether any pixel that this rank knows of is not NaN.
  [[nodiscard]] bool has_values() const { return has_values_; }

  /// Collective. The first exposure's mean over wavelength, before and then after.
  std::vector<float> gather_pictures(Communicator& ranks);

  [[nodiscard]] Footprint footprint(Device device, Index units) const override;
  void compute(const Stream& stream, const Tile& tile) const override;
  void write(const Tile& tile) const override;
  void retire(const Tile& tile) override;
  std::vector<Int128> checkpoint() override;
  void restore(std::span<const Int128> sums) override;

 private:
  [[nodiscard]] Index row_bytes() const { return deconvolver_.field().cols * Index{sizeof(float)}; }

  bool with_model_;
  std::vector<RowWriter> layers_;
  bool has_values_ = false;
  GatheredRows pictures_;
};

}  // namespace halocorr
