// Fourth moments on the FP64 tensor cores. They are the outer product of the distinct products
// a[i] a[j] with the products b[m] b[n], which are formed in registers and never stored.
//
// A warp takes one unit and one 40x40 part of the result; at a period of 8 there is only one. It
// demodulates a stage of segments into shared memory, and leaves waiting for the loads to
// the other warps: fetching ahead takes registers, and so warps, and was slower.

#include "kernels/correlation/warp_gpu.cuh"

namespace halocorr::correlation {
namespace {

constexpr int block_warps = 2;
constexpr int side = 5;  ///< Fragments along each side of a warp's part.
constexpr int lane_values = 8;
constexpr int stage_values = lane_values * warp_threads;

template <typename Tile>
struct FourthLaunch {
  Tile tile;
  Limbs* out;
  int parts;           ///< Along each side of the result.
  int stage_segments;  ///< A multiple of eight.
};

/// A stage's demodulated values, position by position.
struct Stage {
  double a[stage_values + 4 * max_fourth_moment_period];
  double b[stage_values + 4 * max_fourth_moment_period];
};

/// Four more than a multiple of eight, so that the four segments of neighbouring positions fall
/// into different banks.
__device__ __forceinline__ int pitch_of(int stage_segments) { return stage_segments | 4; }

/// Fills a stage from the segments at `start`, with zeros beyond the last.
template <typename Cursor>
__device__ __forceinline__ void demodulate(const Cursor& start, int segments_left,
                                           int stage_segments, Stage& stage) {
  const int period = start.period;
  const auto for_values = [&](const auto& visit) {
    int lane = static_cast<int>(threadIdx.x) % warp_threads;
    // Opaque, or the compiler keeps all these indices in registers that the sums need.
    asm volatile("" : "+r"(lane));
    const int reciprocal = 65535 / period + 1;
#pragma unroll
    for (int v = 0; v < lane_values; ++v) {
      const int index = v * warp_threads + lane;
      const int segment = index * reciprocal >> 16;
      visit(v, segment, index - segment * period);
    }
  };
  typename Cursor::Loaded loaded[lane_values];
  for_values([&](int v, int segment, int position) {
    loaded[v] = start.load(segment, position, segment < min(segments_left, stage_segments));
  });
  for_values([&](int v, int segment, int position) {
    if (segment >= stage_segments) return;
    const int slot = position * pitch_of(stage_segments) + segment;
    stage.a[slot] = loaded[v].a();
    stage.b[slot] = loaded[v].b();
  });
}

/// Where a lane finds the two factors of its product in each fragment along one side.
struct Factors {
  int2 offsets[side];  ///< In bytes, which saves an instruction for each load.

  __device__ Factors(int first_pair, int pairs, int pitch) {
    const int lane = static_cast<int>(threadIdx.x) % warp_threads;
    const auto offset = [&](int position) {
      return (position * pitch + lane % 4) * int{sizeof(double)};
    };
#pragma unroll
    for (int f = 0; f < side; ++f) {
      const int2 positions = pair_at(min(first_pair + 8 * f + lane / 4, pairs - 1));
      offsets[f] = {offset(positions.x), offset(positions.y)};
    }
  }

  /// For the lane's segment, and for the one four later.
  __device__ __forceinline__ double2 products(const double* values, int f) const {
    const auto at = [&](int offset) {
      return reinterpret_cast<const double*>(reinterpret_cast<const char*>(values) + offset);
    };
    const double* const x = at(offsets[f].x);
    const double* const y = at(offsets[f].y);
    return {x[0] * y[0], x[4] * y[4]};
  }
};

/// The fragments of the last row are kept transposed, so that they too can be added in pairs.
__device__ __forceinline__ void add_eight_segments(const double* a, const double* b,
                                                   const Factors& rows, const Factors& cols,
                                                   Fragment (&sums)[side][side]) {
  double2 of_a[side];
  double2 of_b[side];
#pragma unroll
  for (int f = 0; f < side; ++f) {
    of_a[f] = rows.products(a, f);
    of_b[f] = cols.products(b, f);
  }
#pragma unroll
  for (int c = 0; c < side; ++c) {
    add_to_both(sums[0][c], sums[1][c], of_a[0], of_a[1], of_b[c]);
    add_to_both(sums[2][c], sums[3][c], of_a[2], of_a[3], of_b[c]);
  }
  add_to_both(sums[4][0], sums[4][1], of_b[0], of_b[1], of_a[4]);
  add_to_both(sums[4][2], sums[4][3], of_b[2], of_b[3], of_a[4]);
  sums[4][4].add(of_b[4].x, of_a[4].x);
  sums[4][4].add(of_b[4].y, of_a[4].y);
}

template <typename Tile>
__global__ void __launch_bounds__(block_warps* warp_threads, 6)
    sum_pair_products(const __grid_constant__ FourthLaunch<Tile> launch) {
  __shared__ Stage stages[block_warps];
  Stage& stage = stages[threadIdx.x / warp_threads];
  const Tile& tile = launch.tile;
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
  SegmentCursor<Tile> next(tile, segments.begin, period);
  for (int left = static_cast<int>(segments.size()); left > 0; left -= launch.stage_segments) {
    demodulate(next, left, launch.stage_segments, stage);
    __syncwarp();
    next.advance(launch.stage_segments);
#pragma unroll 1
    for (int s = 0; s < min(left, launch.stage_segments); s += 8) {
      add_eight_segments(stage.a + s, stage.b + s, rows, cols, sums);
    }
    __syncwarp();
  }

  Limbs* const block = launch.out + block_in_tile(tile, unit) * pairs * pairs;
  const int lane = static_cast<int>(threadIdx.x) % warp_threads;
#pragma unroll
  for (int i = 0; i < 2 * side * side; ++i) {
    const int r = i / (2 * side);
    const int c = i / 2 % side;
    const int down = lane / 4;
    const int across = 2 * (lane % 4) + i % 2;
    const int row = first_row + 8 * r + (r < side - 1 ? down : across);
    const int col = first_col + 8 * c + (r < side - 1 ? across : down);
    if (row >= pairs || col >= pairs) continue;
    add_fourth_order(tile, block[row * pairs + col], sums[r][c].sums[i % 2], AddAtomically{});
  }
}

template <typename Tile>
void launch_pair_products(const Stream& stream, const Tile& tile, Limbs* out) {
  const Index parts = ceil_div(pair_count(tile.cuts.period), 8 * side);
  const Index stage_segments = round_down(stage_values / tile.cuts.period, 8);
  launch_kernel(
      stream, sum_pair_products<Tile>,
      {ceil_div(tile.units.size() * parts * parts, block_warps), block_warps * warp_threads, 0},
      FourthLaunch<Tile>{tile, out, static_cast<int>(parts), static_cast<int>(stage_segments)});
}

}  // namespace

void sum_fourth_moments_on_gpu(const Stream& stream, const SegmentTile& tile, Limbs* out) {
  launch_pair_products(stream, tile, out);
}

void sum_fourth_moments_on_gpu(const Stream& stream, const ResampledTile& tile, Limbs* out) {
  launch_pair_products(stream, tile, out);
}

}  // namespace halocorr::correlation
