#include "kernels/common/for_each_cell.hpp"
#include "kernels/common/warp.cuh"
#include "kernels/stack/backends.hpp"

namespace halocorr::stack {
namespace {

/// No pixel reads what its neighbours read, so a block is one long row.
constexpr CellBlock pixel_block{1, 256};

struct TallyJob {
  TalliedPlanes planes;
  PlaneTally* out;
  Index blocks_per_plane;
};

constexpr int tallied_per_thread = 16;
constexpr int tallied_per_block = tallied_per_thread * plain_block_threads;

__global__ void tally_block(const __grid_constant__ TallyJob job) {
  const TalliedPlanes& planes = job.planes;
  const Index plane = blockIdx.x / job.blocks_per_plane;
  const Index first = blockIdx.x % job.blocks_per_plane * tallied_per_block + threadIdx.x;
  unsigned valid = 0;
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < tallied_per_thread; ++i) {
    const Index pixel = first + i * plain_block_threads;
    const float value = pixel < planes.pixels
                            ? planes.values[(plane * planes.pixels + pixel) * planes.stride]
                            : not_a_number;
    valid += isnan(value) ? 0 : 1;
    sum += tally_steps(value);
  }
  valid = __reduce_add_sync(whole_warp, valid);
  sum = __reduce_add_sync(whole_warp, sum);
  if (!leads_warp()) return;
  AddAtomically()(job.out[plane].valid, valid);
  AddAtomically()(job.out[plane].sum, sum);
}

}  // namespace

void tally_on_gpu(const Stream& stream, const TalliedPlanes& planes, PlaneTally* out) {
  const Index blocks = ceil_div(planes.pixels, tallied_per_block);
  launch_kernel(stream, tally_block, {planes.count * blocks, plain_block_threads, 0},
                TallyJob{planes, out, blocks});
}

void apply_on_gpu(const Stream& stream, const PhaseDifference& formula) {
  for_each_cell_on_gpu<pixel_block>(stream, formula.out.shape, formula);
}

void apply_on_gpu(const Stream& stream, const PlaneStatistic& formula) {
  for_each_cell_on_gpu<pixel_block>(stream, formula.out.shape, formula);
}

void apply_on_gpu(const Stream& stream, const Change& formula) {
  for_each_cell_on_gpu<pixel_block>(stream, formula.out.before.shape, formula);
}

}  // namespace halocorr::stack
