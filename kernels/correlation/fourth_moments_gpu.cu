// Fourth moments on the FP64 tensor cores. They are the outer product of the distinct products
// a[i] a[j] with the products b[m] b[n], which are formed in registers and never stored.
//
// A warp takes one unit and one 40x40 part of the result; at a period of 8 there is only one. It
// demodulates a stage of segments into shared memory while the next is being loaded.

#include "kernels/correlation/warp_gpu.cuh"

namespace halocorr::correlation {
namespace {

constexpr int block_warps = 2;
constexpr int side = 5;  ///< Fragments along each side of a warp's part.
constexpr int lane_values = 8;
constexpr int stage_values = lane_values * warp_threads;

struct FourthLaunch {
  SegmentTile tile;
  Limbs* out;
  int parts;           ///< Along each side of the result.
  int stage_segments;  ///< A multiple of four.
};

/// A stage's demodulated values, position by position.
struct Stage {
  double a[stage_values + 4 * max_fourth_moment_period];
  double b[stage_values + 4 * max_fourth_moment_period];
};

/// Four more than a multiple of eight, so that the four segments of neighbouring positions fall
/// into different banks.
__device__ __forceinline__ int pitch_of(int stage_segments) { return stage_segments | 4; }

/// A lane's share of the samples of a stage.
class StageLoader {
 public:
  __device__ StageLoader(int period, int stage_segments)
      : period_(period), stage_segments_(stage_segments), reciprocal_(65535 / period + 1) {}

  __device__ __forceinline__ void fetch(const SamplePair* start, int segments_left) {
    for_values([&](int v, int segment, int position) {
      const bool exists = segment < min(segments_left, stage_segments_);
      const SamplePair* const sample = start + (2 * segment * period_ + position);
      early_[v] = exists ? load_pair(sample) : SamplePair{};
      late_[v] = exists ? load_pair(sample + period_) : SamplePair{};
    });
  }

  __device__ __forceinline__ void store(Stage& stage) const {
    for_values([&](int v, int segment, int position) {
      if (segment >= stage_segments_) return;
      const int slot = position * pitch_of(stage_segments_) + segment;
      stage.a[slot] = early_[v].a - late_[v].a;
      stage.b[slot] = early_[v].b - late_[v].b;
    });
  }

 private:
  template <typename Visit>
  __device__ __forceinline__ void for_values(const Visit& visit) const {
    int lane = static_cast<int>(threadIdx.x) % warp_threads;
    // Opaque, or the compiler keeps all these indices in registers that the sums need.
    asm volatile("" : "+r"(lane));
#pragma unroll
    for (int v = 0; v < lane_values; ++v) {
      const int index = v * warp_threads + lane;
      const int segment = index * reciprocal_ >> 16;
      visit(v, segment, index - segment * period_);
    }
  }

  int period_;
  int stage_segments_;
  int reciprocal_;  ///< Divides an index within a stage by the period.
  SamplePair early_[lane_values];
  SamplePair late_[lane_values];
};

/// Where a lane finds the two factors of its product in each fragment along one side.
struct Factors {
  int2 slots[side];

  __device__ Factors(int first_pair, int pairs, int pitch) {
    const int lane = static_cast<int>(threadIdx.x) % warp_threads;
#pragma unroll
    for (int f = 0; f < side; ++f) {
      const int2 positions = pair_at(min(first_pair + 8 * f + lane / 4, pairs - 1));
      slots[f] = {positions.x * pitch + lane % 4, positions.y * pitch + lane % 4};
    }
  }

  __device__ __forceinline__ double product(const double* values, int f) const {
    return values[slots[f].x] * values[slots[f].y];
  }
};

__device__ __forceinline__ void add_four_segments(const double* a, const double* b,
                                                  const Factors& rows, const Factors& cols,
                                                  Fragment (&sums)[side][side]) {
  double of_a[side];
#pragma unroll
  for (int r = 0; r < side; ++r) of_a[r] = rows.product(a, r);
#pragma unroll
  for (int c = 0; c < side; ++c) {
    const double of_b = cols.product(b, c);
    add_to_both(sums[0][c], sums[1][c], of_a[0], of_a[1], of_b);
    add_to_both(sums[2][c], sums[3][c], of_a[2], of_a[3], of_b);
    sums[4][c].add(of_a[4], of_b);
  }
}

__global__ void __launch_bounds__(block_warps* warp_threads, 5)
    sum_pair_products(const __grid_constant__ FourthLaunch launch) {
  __shared__ Stage stages[block_warps];
  Stage& stage = stages[threadIdx.x / warp_threads];
  const SegmentTile& tile = launch.tile;
  const Index task = Index{blockIdx.x} * block_warps + threadIdx.x / warp_threads;
  const Index unit = tile.units.begin + task / (launch.parts * launch.parts);
  if (unit >= tile.units.end) return;

  const int period = static_cast<int>(tile.cuts.period);
  const int pairs = static_cast<int>(pair_count(period));
  const int first_row = static_cast<int>(task / launch.parts % launch.parts) * 8 * side;
  const int first_col = static_cast<int>(task % launch.parts) * 8 * side;
  const Factors rows(first_row, pairs, pitch_of(launch.stage_segments));
  const Factors cols(first_col, pairs, pitch_of(launch.stage_segments));
  const Range segments = segments_in_tile(tile, unit);

  Fragment sums[side][side] = {};
  StageLoader loader(period, launch.stage_segments);
  const SamplePair* next = tile.samples.data() + segments.begin * 2 * period;
  loader.fetch(next, static_cast<int>(segments.size()));
  for (int left = static_cast<int>(segments.size()); left > 0; left -= launch.stage_segments) {
    loader.store(stage);
    __syncwarp();
    next += launch.stage_segments * 2 * period;
    loader.fetch(next, left - launch.stage_segments);
    for (int s = 0; s < min(left, launch.stage_segments); s += 4) {
      add_four_segments(stage.a + s, stage.b + s, rows, cols, sums);
    }
    __syncwarp();
  }

  Limbs* const block = launch.out + block_in_tile(tile, unit) * pairs * pairs;
  const int lane = static_cast<int>(threadIdx.x) % warp_threads;
#pragma unroll
  for (int i = 0; i < 2 * side * side; ++i) {
    const int r = i / (2 * side);
    const int c = i / 2 % side;
    const int row = first_row + 8 * r + lane / 4;
    const int col = first_col + 8 * c + 2 * (lane % 4) + i % 2;
    if (row < pairs && col < pairs)
      LimbSum::of(sums[r][c].sums[i % 2]).add_to(block[row * pairs + col], AddAtomically{});
  }
}

}  // namespace

void sum_fourth_moments_on_gpu(const Stream& stream, const SegmentTile& tile, Limbs* out) {
  const Index parts = ceil_div(pair_count(tile.cuts.period), 8 * side);
  const Index stage_segments = round_down(stage_values / tile.cuts.period, 4);
  launch_kernel(
      stream, sum_pair_products,
      {ceil_div(tile.units.size() * parts * parts, block_warps), block_warps * warp_threads, 0},
      FourthLaunch{tile, out, static_cast<int>(parts), static_cast<int>(stage_segments)});
}

}  // namespace halocorr::correlation
