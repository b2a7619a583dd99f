#include "kernels/launch.cuh"
#include "kernels/stack/backends.hpp"

namespace halocorr::stack {
namespace {

constexpr int block_threads = 256;

template <typename Formula>
__global__ void apply_to_pixel(const __grid_constant__ Formula formula) {
  const Index pixel = Index{blockIdx.x} * block_threads + threadIdx.x;
  if (pixel < formula.out.shape.count()) formula(pixel);
}

template <typename Formula>
void launch(const Stream& stream, const Formula& formula) {
  launch_kernel(stream, apply_to_pixel<Formula>,
                {ceil_div(formula.out.shape.count(), block_threads), block_threads, 0}, formula);
}

}  // namespace

void apply_on_gpu(const Stream& stream, const PhaseDifference& formula) { launch(stream, formula); }

void apply_on_gpu(const Stream& stream, const PlaneStatistic& formula) { launch(stream, formula); }

}  // namespace halocorr::stack
