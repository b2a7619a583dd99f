// A warp makes 8 neighbouring outputs for 128 lanes. It spreads their weights into a small dense
// matrix, so that each input is loaded once for all 8. The zeros in that matrix change no sum, so
// an output's bits do not depend on its place in the group.

#include "kernels/common/launch.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/deconvolution/deconvolution.hpp"
#include "kernels/deconvolution/resampling.hpp"

namespace halocorr::deconvolution {
namespace {

constexpr int warps = 8;
constexpr int warp_outputs = 8;
constexpr int thread_lanes = 4;
constexpr int block_outputs = warps * warp_outputs;
constexpr int block_lanes = warp_threads * thread_lanes;
constexpr int longest_span = taps + (warp_outputs - 1) * static_cast<int>(max_wavelength_ratio) + 2;
static_assert(taps == warp_threads && block_lanes <= resampling_slack);

/// With 4 floats more, the stores of neighbouring threads fall into different banks.
constexpr int staged_cols = block_outputs + 4;

union alignas(16) Shared {
  float weights[warps][longest_span][warp_outputs];
  float staged[block_lanes][staged_cols];
};

using Sums = float[thread_lanes][warp_outputs];

/// Returns the rows of the matrix.
__device__ int spread_weights(const Resampling& r, Stretch stretch, Index first_output,
                              float (*weights)[warp_outputs]) {
  const int tap = lane_index();
  const Index first = stretch.first_tap(first_output);
  const int span =
      static_cast<int>(stretch.first_tap(first_output + warp_outputs - 1) - first) + taps;
  for (int i = tap; i < span * warp_outputs / 4; i += warp_threads)
    reinterpret_cast<float4*>(weights)[i] = {};
  __syncwarp();
#pragma unroll
  for (int i = 0; i < warp_outputs; ++i) {
    weights[stretch.first_tap(first_output + i) - first + tap][i] =
        r.weight(stretch.at(first_output + i), tap);
  }
  __syncwarp();
  return span;
}

__device__ void add_row(Sums& sums, const float* row, const float* weights) {
  const float4 low = reinterpret_cast<const float4*>(weights)[0];
  const float4 high = reinterpret_cast<const float4*>(weights)[1];
  const float each[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int lane = 0; lane < thread_lanes; ++lane) {
    const float value = __ldg(row + lane * warp_threads);
#pragma unroll
    for (int i = 0; i < warp_outputs; ++i) sums[lane][i] = fmaf(each[i], value, sums[lane][i]);
  }
}

__global__ void __launch_bounds__(warps* warp_threads, 2)
    resample_block(const __grid_constant__ Resampling r) {
  __shared__ Shared shared;
  const auto across = static_cast<unsigned>(ceil_div(r.out.room.cols, block_outputs));
  const auto down = static_cast<unsigned>(ceil_div(r.out.room.rows, block_lanes));
  const Index plane = blockIdx.x / across / down;
  const Index first_lane = blockIdx.x / across % down * block_lanes;
  const Resampling::Job job = r.job(plane);
  const Range outputs = job.out.piece(blockIdx.x % across, block_outputs);
  if (outputs.empty() || first_lane >= job.lanes) return;

  const int warp = static_cast<int>(threadIdx.x / warp_threads);
  const int thread = lane_index();
  const Index own = outputs.begin + warp * warp_outputs;
  Sums sums{};
  if (own < outputs.end) {
    const int span = spread_weights(r, job.stretch, own, shared.weights[warp]);
    const float* const column = r.in.row(plane, 0) + first_lane + thread;
    const auto first = static_cast<int>(job.stretch.first_tap(own) - job.in.begin);
    const auto last = static_cast<int>(job.in.size() - 1);
    const auto stride = static_cast<unsigned>(r.in.room.cols);
#pragma unroll 8
    for (int i = 0; i < span; ++i) {
      const auto row = static_cast<unsigned>(min(max(first + i, 0), last));
      add_row(sums, column + std::uint64_t{row} * stride, shared.weights[warp][i]);
    }
  }

  __syncthreads();
#pragma unroll
  for (int lane = 0; lane < thread_lanes; ++lane) {
    auto* const to = reinterpret_cast<float4*>(
        &shared.staged[lane * warp_threads + thread][warp * warp_outputs]);
    to[0] = {sums[lane][0], sums[lane][1], sums[lane][2], sums[lane][3]};
    to[1] = {sums[lane][4], sums[lane][5], sums[lane][6], sums[lane][7]};
  }
  __syncthreads();
  const int i = static_cast<int>(threadIdx.x % block_outputs);
  if (i >= outputs.size()) return;
  constexpr int lanes_at_once = warps * warp_threads / block_outputs;
  const auto lanes = static_cast<int>(std::min<Index>(job.lanes - first_lane, Index{block_lanes}));
  int lane = static_cast<int>(threadIdx.x / block_outputs);
  float* to = r.out.row(plane, first_lane + lane) + outputs.begin - job.out.begin + i;
  for (; lane < lanes; lane += lanes_at_once, to += lanes_at_once * r.out.room.cols)
    *to = shared.staged[lane][i];
}

}  // namespace

void resample_on_gpu(const Stream& stream, const Resampling& resampling) {
  const Shape room = resampling.out.room;
  const Index blocks = ceil_div(room.rows, block_lanes) * ceil_div(room.cols, block_outputs);
  launch_kernel(stream, resample_block, {resampling.planes * blocks, warps * warp_threads, 0},
                resampling);
}

}  // namespace halocorr::deconvolution
