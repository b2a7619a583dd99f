#pragma once

#include "kernels/unwrapping/unwrapping.hpp"
#include "src/run/job.hpp"
#include "src/run/reading_work.hpp"
#include "src/sar/unwrap/known_planes.hpp"

namespace halocorr {

/// The first two layers of the result, and the last of one with dated pairs.
namespace unwrap_layers {
inline constexpr const char* unwrapped = "unwrapped";
inline constexpr const char* component = "component";
inline constexpr const char* checksum = "input_checksum";
}  // namespace unwrap_layers

/// Where one of a kernel's inputs is, for each plane of the result.
struct PlaneSource {
  Index raster;
  std::function<Index(Index)> plane_for;
};

/// Unwraps whole planes. A unit is one plane.
class UnwrapWork final : public ReadingWork {
 public:
  struct Sources {
    PlaneSource phase;
    PlaneSource coherence;
    std::optional<PlaneSource> mask;
    std::optional<PlaneSource> subtracted;
    Index first_ministack_dates = 0;  ///< If the coherence has a plane for each ministack.
  };

  /// What became of one plane.
  struct Outcome {
    UnwrapFigures figures;
    std::uint32_t checksum = 0;
    bool was_known = false;
  };

  /// If it `copies_coherence`, that is the result's third layer. Without `known` planes, it takes
  /// no checksums.
  UnwrapWork(const RasterSet& rasters, Sources sources, Index planes, double looks,
             bool copies_coherence, std::optional<KnownPlanes> known);

  /// Plans the transforms.
  Stage stage(Device device);

  /// Collective, after the stage.
  [[nodiscard]] std::vector<Outcome> outcomes(Reduction& reduction) const;

  [[nodiscard]] Footprint footprint(Device device, Index units) const override;
  Jobs read(const Tile& tile) override;
  [[nodiscard]] bool fill_if_void(const Tile& tile) const override;
  void compute(const Stream& stream, const Tile& tile) const override;
  void write(const Tile& tile) const override;
  void retire(const Tile& tile) override;
  std::vector<Int128> checkpoint() override { return sums_; }
  void restore(std::span<const Int128> sums) override { add_front(sums_, sums); }

 private:
  [[nodiscard]] Shape band_shape(Index units) const override {
    return {units * shape_.rows, shape_.cols};
  }
  [[nodiscard]] TileTraits own_traits() const override;

  /// Of one plane.
  [[nodiscard]] Index input_bytes(std::size_t input) const;

  /// Each ministack is linked with one more compressed image than the one before.
  [[nodiscard]] Index linked_dates(Index plane) const;

  std::string coherence_name_;
  std::array<std::optional<PlaneSource>, 4> sources_;
  Shape shape_;
  double looks_;
  Index first_ministack_dates_;
  std::vector<Index> output_bytes_;  ///< Of one plane of each layer.
  std::unique_ptr<const Unwrapper> unwrapper_;
  std::vector<RowWriter> writers_;
  std::optional<KnownPlanes> known_;
  JobContext* context_ = nullptr;
  mutable std::vector<Outcome> computed_;  ///< Each tile sets only its own.
  std::vector<Int128> sums_;               ///< The same as numbers, once they are retired.
};

}  // namespace halocorr
