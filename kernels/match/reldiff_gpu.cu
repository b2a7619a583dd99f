// A block stages its part of the picture, with reciprocals, and a chunk of the object in shared
// memory. A thread keeps 16 neighbouring positions in registers, so a term costs two instructions.
// A warp's lanes lie down a column, and the pitch keeps their 16-byte loads out of each other's
// banks.

#include "kernels/launch.cuh"
#include "kernels/match/reldiff.hpp"

namespace halocorr::match {
namespace {

constexpr int run = 16;
constexpr int lanes = block_rows;
constexpr int warps = block_cols / run;
constexpr int staged_cols = block_cols + chunk_cols;
constexpr int pitch = staged_cols + 4;

struct alignas(16) Staged {
  float values[lanes + chunk_rows - 1][pitch];
  float reciprocals[lanes + chunk_rows - 1][pitch];
  float object[chunk_rows][chunk_cols];
};

template <int Count>
__device__ __forceinline__ void load(float (&to)[Count], const float* from) {
#pragma unroll
  for (int i = 0; i < Count; i += 4) {
    const float4 four = *reinterpret_cast<const float4*>(from + i);
    to[i] = four.x, to[i + 1] = four.y, to[i + 2] = four.z, to[i + 3] = four.w;
  }
}

/// Adds the terms of the first `count` of `Steps` columns of the object.
template <int Steps>
__device__ __forceinline__ void add_terms(float (&sums)[run], const float* values,
                                          const float* reciprocals, const float* object,
                                          int count) {
  float p[run + Steps];
  float r[run + Steps];
  float o[Steps];
  load(p, values);
  load(r, reciprocals);
  load(o, object);
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    if (step >= count) break;
#pragma unroll
    for (int i = 0; i < run; ++i)
      sums[i] = fmaf(fabsf(p[i + step] - o[step]), r[i + step], sums[i]);
  }
}

/// `part` is of the object, and `top` and `left` are the block's first position.
__device__ __forceinline__ void stage(Staged& staged, const ReldiffScreen& screen, Index top,
                                      Index left, Box part) {
  const View2D<const double> picture = screen.comparison.picture;
  const int lane = threadIdx.x % lanes;
  const int warp = threadIdx.x / lanes;
  const int rows = lanes + part.rows.size() - 1;
#pragma unroll 2
  for (int row = warp; row < rows; row += warps) {
    // Beyond the picture any sample will do: only positions that do not exist see it.
    const double* const from =
        picture.row(min(top + part.rows.begin + row, picture.shape.rows - 1));
    double samples[staged_cols / lanes];
#pragma unroll
    for (int i = 0; i < staged_cols / lanes; ++i)
      samples[i] =
          __ldg(from + min(left + part.cols.begin + i * lanes + lane, picture.shape.cols - 1));
#pragma unroll
    for (int i = 0; i < staged_cols / lanes; ++i) {
      const NarrowSample sample = screen.narrow_picture(samples[i]);
      staged.values[row][i * lanes + lane] = sample.value;
      staged.reciprocals[row][i * lanes + lane] = sample.reciprocal;
    }
  }
  for (int row = warp; row < part.rows.size(); row += warps) {
    const double* const from = &screen.comparison.object(part.rows.begin + row, part.cols.begin);
    for (int col = lane; col < part.cols.size(); col += lanes)
      staged.object[row][col] = screen.narrow_object(__ldg(from + col));
  }
}

/// Returns whether any of the warp's positions is still within the limit.
__device__ __forceinline__ bool add_chunk(double (&totals)[run], const Staged& staged, int rows,
                                          int cols, double limit) {
  const int own_row = threadIdx.x % lanes;
  const int own_col = threadIdx.x / lanes * run;
  for (int row = 0; row < rows; ++row) {
    const float* const values = &staged.values[own_row + row][own_col];
    const float* const reciprocals = &staged.reciprocals[own_row + row][own_col];
    const float* const object = staged.object[row];
    float sums[run] = {};
    int col = 0;
#pragma unroll 1
    for (; col + run <= cols; col += run)
      add_terms<run>(sums, values + col, reciprocals + col, object + col, run);
#pragma unroll 1
    for (; col < cols; col += 4)
      add_terms<4>(sums, values + col, reciprocals + col, object + col, cols - col);
    bool hopeful = false;
#pragma unroll
    for (int i = 0; i < run; ++i) {
      totals[i] += sums[i];
      hopeful |= totals[i] <= limit;
    }
    if (!__any_sync(~0U, hopeful)) return false;
  }
  return true;
}

__global__ void __launch_bounds__(lanes* warps, 2)
    screen_block(const __grid_constant__ ReldiffScreen screen) {
  extern __shared__ float4 shared[];
  Staged& staged = *reinterpret_cast<Staged*>(shared);
  const View2D<float> out = screen.comparison.estimates;
  const Box object = whole(screen.comparison.object.shape);
  const unsigned across = screen.blocks().cols;
  const Index top = Index{blockIdx.x / across} * lanes;
  const Index left = Index{blockIdx.x % across} * block_cols;
  const Index row = top + threadIdx.x % lanes;
  const Index col = left + threadIdx.x / lanes * run;
  const int count = row < out.shape.rows ? min(out.shape.cols - col, Index{run}) : 0;

  double totals[run];
#pragma unroll
  for (int i = 0; i < run; ++i) totals[i] = i < count ? 0 : not_a_number;
  bool hopeful = col < out.shape.cols;
  const int chunks_across = ceil_div(object.cols.end, chunk_cols);
  const int chunks = ceil_div(object.rows.end, chunk_rows) * chunks_across;
  for (int i = 0; i < chunks && __syncthreads_or(hopeful); ++i) {
    const Box part{object.rows.piece(i / chunks_across, chunk_rows),
                   object.cols.piece(i % chunks_across, chunk_cols)};
    stage(staged, screen, top, left, part);
    __syncthreads();
    if (hopeful)
      hopeful = add_chunk(totals, staged, part.rows.size(), part.cols.size(), screen.limit);
  }

  // Through shared memory, so that a warp writes along the rows.
  __syncthreads();
#pragma unroll
  for (int i = 0; i < run; ++i)
    staged.values[row - top][col - left + i] = screen.estimate(totals[i]);
  __syncthreads();
  for (int i = threadIdx.x; i < block_rows * block_cols; i += lanes * warps) {
    const int down = i / block_cols;
    const int along = i % block_cols;
    if (top + down < out.shape.rows && left + along < out.shape.cols)
      out(top + down, left + along) = staged.values[down][along];
  }
}

}  // namespace

void screen_on_gpu(const Stream& stream, const ReldiffScreen& screen) {
  allow_all_shared_memory(screen_block);
  launch_kernel(stream, screen_block, {screen.blocks().count(), lanes * warps, sizeof(Staged)},
                screen);
}

}  // namespace halocorr::match
