// Stands in for the CUDA kernels of this folder, and their transforms, in a build without CUDA.

#include "kernels/fft/plane_fft.hpp"
#include "kernels/image/machine.hpp"
#include "runtime/error.hpp"

namespace halocorr {

std::unique_ptr<PlaneFft> plan_plane_fft_on_gpu(Shape /*shape*/) {
  throw RunError(gpu::census().why_none);
}

namespace image::detail {

void store_on_gpu(const Stream& /*stream*/, const Program& /*program*/, const Target& /*target*/) {
  throw RunError(gpu::census().why_none);
}

void summarise_on_gpu(const Stream& /*stream*/, const Program& /*program*/,
                      const SummaryRequest& /*request*/) {
  throw RunError(gpu::census().why_none);
}

void measure_spread_on_gpu(const Stream& /*stream*/, const Program& /*program*/,
                           const Binning& /*binning*/, Spread* /*out*/) {
  throw RunError(gpu::census().why_none);
}

}  // namespace image::detail
}  // namespace halocorr
