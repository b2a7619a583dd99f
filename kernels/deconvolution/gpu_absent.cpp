#include "kernels/deconvolution/backends.hpp"
#include "kernels/deconvolution/resampling.hpp"
#include "runtime/error.hpp"

namespace halocorr::deconvolution {

void apply_on_gpu(const Stream& /*stream*/, const AnyStep& /*step*/) {
  throw RunError(gpu::census().why_none);
}

void resample_on_gpu(const Stream& /*stream*/, const Resampling& /*resampling*/) {
  throw RunError(gpu::census().why_none);
}

}  // namespace halocorr::deconvolution
