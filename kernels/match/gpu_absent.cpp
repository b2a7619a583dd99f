// Stands in for the CUDA kernels of this folder in a build without CUDA.

#include "kernels/match/backends.hpp"
#include "kernels/match/reldiff.hpp"
#include "runtime/error.hpp"

namespace halocorr::match {

void run_step_on_gpu(const Stream& /*stream*/, const Step& /*step*/) {
  throw RunError(gpu::census().why_none);
}

void screen_on_gpu(const Stream& /*stream*/, const ReldiffScreen& /*screen*/) {
  throw RunError(gpu::census().why_none);
}

}  // namespace halocorr::match
