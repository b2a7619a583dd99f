#pragma once

#include "kernels/linking/pass.hpp"
#include "src/run/raster_work.hpp"
#include "src/sar/link/state.hpp"
#include "src/sar/slc_inputs.hpp"

namespace halocorr {

/// One pass of `link`. Its sums are a `PlaneTally` for each of its dates, and then the count of
/// unconverged cells.
class LinkWork final : public RasterWork {
 public:
  /// `inputs` has the pass's dates alone.
  LinkWork(const linking::Pass& pass, const SlcRasters& inputs, const CellGrid& grid,
           const ResultLayout& layout, LinkState& state);

 private:
  void compute_rows(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                    Arena& arena) const override;
  void reserve(Arena& arena, Device device, Shape samples, Shape cells) const override;
  [[nodiscard]] Index other_bytes(Device device, Index units, int threads) const override;

  /// The state in some buffers that start at a row of cells. They are in the order of `LinkState`.
  [[nodiscard]] linking::State state_in(std::span<const Bytes> buffers, Index first_row) const;

  linking::Pass pass_;
  std::vector<SlcRasters::Places> places_;  ///< Of the pass's dates.
  std::optional<Index> mask_;
};

}  // namespace halocorr
