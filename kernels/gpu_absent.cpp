// Stands in for every CUDA kernel in a build without CUDA.

#include "kernels/coherence/backends.hpp"
#include "runtime/error.hpp"

namespace halocorr {
namespace {

[[noreturn]] void refuse() { throw RunError(gpu::census().why_none); }

}  // namespace

void coherence::sum_cells_on_gpu(const Stream& /*stream*/, const Problem& /*problem*/,
                                 Range /*rows*/, Sums* /*cells*/) {
  refuse();
}

void coherence::slide_window_on_gpu(const Stream& /*stream*/, const Problem& /*problem*/,
                                    const Sums* /*cells*/) {
  refuse();
}

}  // namespace halocorr
