#pragma once

#include "src/run/raster_work.hpp"
#include "src/sar/coherence/pair_plan.hpp"
#include "src/sar/slc_inputs.hpp"

namespace halocorr {

/// The work of `coherence` and `stack`. A band of an image is read and uploaded once, and serves
/// all its pairs. The sums are a `PlaneTally` of each pair, and then, for a dispersion, of each
/// date.
class PairWork final : public RasterWork {
 public:
  /// `reused` has, for each pair that is reused, its plane of each layer of pairs.
  PairWork(const CoherenceOptions& options, const SlcRasters& inputs, const PairPlan& plan,
           const std::vector<ScratchPlane*>& reused, const CellGrid& grid,
           const ResultLayout& layout);

 private:
  struct Scratch {
    Bytes kernel;
    View2D<double> phase;  ///< Of one pair.
    float* amplitudes;     ///< A plane for every image.
    float* consecutive;    ///< The coherence of each pair of consecutive dates up to an event.
  };

  Scratch take_scratch(Arena& arena, Device device, Shape samples, Shape cells) const;
  void reserve(Arena& arena, Device device, Shape samples, Shape cells) const override;
  [[nodiscard]] Index other_bytes(Device device, Index units, int threads) const override;

  void compute_rows(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                    Arena& arena) const override;
  void compute_pairs(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                     const Scratch& scratch) const;
  void compute_dispersion(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                          const Scratch& scratch) const;

  void compute_change(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                      const Scratch& scratch) const;
  void compute_pair(const Stream& stream, const RasterInputs& in, Pair pair,
                    const CoherenceLayers& layers, const Scratch& scratch) const;

  /// With the phase of the reference.
  [[nodiscard]] SlcTile samples_of(const RasterInputs& in, Pair pair) const;

  const CoherenceOptions& options_;
  const SlcRasters& inputs_;
  const PairPlan& plan_;
  std::vector<std::optional<Index>> consecutive_;  ///< As in the plan, for each date.
};

}  // namespace halocorr
