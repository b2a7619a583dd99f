// Stands in for every CUDA kernel in a build without CUDA.

#include "kernels/coherence/backends.hpp"
#include "kernels/coherence/fringes.hpp"
#include "kernels/correlation/backends.hpp"
#include "kernels/correlation/cutting_steps.hpp"
#include "kernels/deconvolution/backends.hpp"
#include "kernels/deconvolution/resampling.hpp"
#include "kernels/fft/float_fft.hpp"
#include "kernels/fft/plane_fft.hpp"
#include "kernels/filtering/backends.hpp"
#include "kernels/gather/gather.hpp"
#include "kernels/image/machine.hpp"
#include "kernels/linking/backends.hpp"
#include "kernels/match/backends.hpp"
#include "kernels/match/reldiff.hpp"
#include "kernels/stack/backends.hpp"
#include "kernels/timeseries/cells.hpp"
#include "kernels/unwrapping/backends.hpp"
#include "runtime/error.hpp"

namespace halocorr {
namespace {

[[noreturn]] void refuse() { throw RunError(gpu::census().why_none); }

}  // namespace

void gather_rows_on_gpu(const Stream& /*stream*/, const Gathering& /*step*/) { refuse(); }

void stack::apply_on_gpu(const Stream& /*stream*/, const PhaseDifference& /*formula*/) { refuse(); }

void stack::apply_on_gpu(const Stream& /*stream*/, const PlaneStatistic& /*formula*/) { refuse(); }

void stack::apply_on_gpu(const Stream& /*stream*/, const Change& /*formula*/) { refuse(); }

void stack::tally_on_gpu(const Stream& /*stream*/, const TalliedPlanes& /*planes*/,
                         PlaneTally* /*out*/) {
  refuse();
}

void linking::apply_on_gpu(const Stream& /*stream*/, const AnyStep& /*step*/) { refuse(); }

void linking::estimate_on_gpu(const Stream& /*stream*/, const Estimation& /*job*/) { refuse(); }

void coherence::sum_cells_on_gpu(const Stream& /*stream*/, const Problem& /*problem*/,
                                 Range /*rows*/, Sums* /*cells*/) {
  refuse();
}

void coherence::slide_window_on_gpu(const Stream& /*stream*/, const Problem& /*problem*/,
                                    const Sums* /*cells*/) {
  refuse();
}

std::unique_ptr<Fft> plan_fft_on_gpu(Transform /*transform*/, Index /*length*/, Index /*batch*/) {
  refuse();
}

std::unique_ptr<PlaneFft> plan_plane_fft_on_gpu(Shape /*shape*/) { refuse(); }

std::unique_ptr<RowsFft> plan_rows_fft_on_gpu(Shape /*shape*/) { refuse(); }

void fringes::estimate_on_gpu(const Stream& /*stream*/, const Estimation& /*job*/) { refuse(); }

void filtering::decode_on_gpu(const Stream& /*stream*/, const Decode& /*decode*/) { refuse(); }

void filtering::filter_on_gpu(const Stream& /*stream*/, const Problem& /*problem*/) { refuse(); }

void unwrapping::apply_on_gpu(const Stream& /*stream*/, const StepOf<gpu_bins>& /*step*/) {
  refuse();
}

void timeseries::gather_on_gpu(const Stream& /*stream*/, const Gather& /*gather*/) { refuse(); }

void timeseries::solve_on_gpu(const Stream& /*stream*/, const Problem& /*problem*/,
                              double* /*workspace*/) {
  refuse();
}

void match::run_step_on_gpu(const Stream& /*stream*/, const Step& /*step*/) { refuse(); }

void match::screen_on_gpu(const Stream& /*stream*/, const ReldiffScreen& /*screen*/) { refuse(); }

void deconvolution::apply_on_gpu(const Stream& /*stream*/, const AnyStep& /*step*/) { refuse(); }

void deconvolution::resample_on_gpu(const Stream& /*stream*/, const Resampling& /*resampling*/) {
  refuse();
}

namespace image::detail {

void store_on_gpu(const Stream& /*stream*/, const Program& /*program*/, const Target& /*target*/) {
  refuse();
}
void summarise_on_gpu(const Stream& /*stream*/, const Program& /*program*/,
                      const SummaryRequest& /*request*/) {
  refuse();
}
void measure_spread_on_gpu(const Stream& /*stream*/, const Program& /*program*/,
                           const Binning& /*binning*/, Spread* /*out*/) {
  refuse();
}

}  // namespace image::detail

namespace correlation {

void pair_up_on_gpu(const Stream& /*stream*/, const ChannelView& /*a*/, const ChannelView& /*b*/,
                    std::span<SamplePair> /*out*/) {
  refuse();
}
void sum_second_order_on_gpu(const Stream& /*stream*/, const SegmentTile& /*tile*/,
                             std::int64_t* /*out*/) {
  refuse();
}
void sum_fourth_moments_on_gpu(const Stream& /*stream*/, const SegmentTile& /*tile*/,
                               Limbs* /*out*/) {
  refuse();
}
void sum_lags_directly_on_gpu(const Stream& /*stream*/, const LagJob& /*job*/) { refuse(); }
void sum_lags_by_fft_on_gpu(const Stream& /*stream*/, const LagJob& /*job*/,
                            const LagTransforms& /*with*/, Bytes /*scratch*/) {
  refuse();
}
void sum_periodograms_on_gpu(const Stream& /*stream*/, const WelchJob& /*job*/, Bytes /*scratch*/) {
  refuse();
}

void sum_second_order_on_gpu(const Stream& /*stream*/, const ResampledTile& /*tile*/,
                             Limbs* /*out*/) {
  refuse();
}

void sum_fourth_moments_on_gpu(const Stream& /*stream*/, const ResampledTile& /*tile*/,
                               Limbs* /*out*/) {
  refuse();
}

void apply_on_gpu(const Stream& /*stream*/, const CuttingStep& /*step*/) { refuse(); }

}  // namespace correlation
}  // namespace halocorr
