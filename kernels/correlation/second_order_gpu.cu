// Second-order sums on the FP64 tensor cores, straight from the samples. A unit's sums are below
// 2^53, so float64 adds them exactly.
//
// The period is cut into groups of eight. A block of threads takes one unit and one pair of groups;
// its warps share out the segments, and their sums meet in shared memory.

#include "kernels/correlation/warp_gpu.cuh"

namespace halocorr::correlation {
namespace {

constexpr int block_warps = 8;
constexpr int block_threads = block_warps * warp_threads;

struct SecondOrderLaunch {
  SegmentTile tile;
  std::int64_t* out;
  unsigned group_pairs;
};

/// For the groups i and j: a[i] a[j], b[i] a[j], a[i] b[j] and b[i] b[j].
enum Product : std::uint8_t { aa, ba, ab, bb, products };

/// One position of the period in `Steps` segments, four apart: its sample in each half.
template <int Steps>
struct Column {
  SamplePair early[Steps];
  SamplePair late[Steps];

  /// Positions and segments that do not exist read as 0.
  __device__ __forceinline__ Column(const SamplePair* segment, int position, int period,
                                    int segments_left) {
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
      const bool exists = position < period && 4 * step < segments_left;
      const SamplePair* const sample = segment + (8 * step * period + position);
      early[step] = exists ? load_pair(sample) : SamplePair{};
      late[step] = exists ? load_pair(sample + period) : SamplePair{};
    }
  }

  __device__ __forceinline__ double a(int step) const { return early[step].a - late[step].a; }
  __device__ __forceinline__ double b(int step) const { return early[step].b - late[step].b; }
};

/// A warp's share of a unit. Returns the lane's count of clipped samples, which the pairs of equal
/// groups make for all.
template <bool SameGroup>
__device__ __forceinline__ int sum_segments(const SegmentTile& tile, Range segments, int period,
                                            int2 groups, Fragment (&sums)[products]) {
  constexpr int steps = SameGroup ? 8 : 4;
  const int lane = static_cast<int>(threadIdx.x) % warp_threads;
  const int count = static_cast<int>(segments.size());
  const SamplePair* const start = tile.samples.data() + segments.begin * 2 * period;
  int clipped = 0;
  for (int first = static_cast<int>(threadIdx.x) / warp_threads * 4 * steps; first < count;
       first += block_warps * 4 * steps) {
    const int own = first + lane % 4;
    const auto column = [&](int group) {
      return Column<steps>(start + own * 2 * period, 8 * group + lane / 4, period, count - own);
    };
    const Column<steps> rows = column(groups.x);
    const Column<steps> cols = SameGroup ? rows : column(groups.y);
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      add_to_both(sums[ab], sums[bb], rows.a(step), rows.b(step), cols.b(step));
      add_to_both(sums[aa], sums[ba], rows.a(step), rows.b(step), cols.a(step));
      if (SameGroup)
        clipped += count_clipped(rows.early[step], tile) + count_clipped(rows.late[step], tile);
    }
  }
  return clipped;
}

/// Adds one entry of a product to the block's matrices, and its mirror image if no block makes
/// that.
__device__ __forceinline__ void add_entry(std::int64_t* block, int period, int product, int i,
                                          int j, bool mirrored, std::int64_t sum) {
  const SecondOrderLayout layout{period};
  Index matrix = SecondOrderLayout::cross();
  if (product == aa) matrix = layout.auto_a();
  if (product == bb) matrix = layout.auto_b();
  if (product != ba) AddAtomically{}(block[matrix + i * period + j], sum);
  if (product != ab && mirrored) AddAtomically{}(block[matrix + j * period + i], sum);
}

/// `Period` is 0 unless it is known here, which saves the arithmetic on addresses.
template <int Period>
__global__ void __launch_bounds__(block_threads, 4)
    sum_products(const __grid_constant__ SecondOrderLaunch launch) {
  __shared__ Fragment partial[block_warps][products][warp_threads];
  const SegmentTile& tile = launch.tile;
  const int period = Period != 0 ? Period : static_cast<int>(tile.cuts.period);
  const Index unit = tile.units.begin + blockIdx.x / launch.group_pairs;
  const int2 groups =
      Period == 8 ? int2{} : pair_at(static_cast<int>(blockIdx.x % launch.group_pairs));
  const Range segments = segments_in_tile(tile, unit);
  std::int64_t* const block =
      launch.out + block_in_tile(tile, unit) * SecondOrderLayout{period}.size();

  Fragment sums[products] = {};
  const std::int64_t clipped = warp_sum(std::int64_t{
      groups.x == groups.y ? sum_segments<true>(tile, segments, period, groups, sums)
                           : sum_segments<false>(tile, segments, period, groups, sums)});
  const unsigned lane = threadIdx.x % warp_threads;
  if (lane == 0) AddAtomically{}(block[SecondOrderLayout{period}.clipped()], clipped);
#pragma unroll
  for (int product = 0; product < products; ++product)
    partial[threadIdx.x / warp_threads][product][lane] = sums[product];
  __syncthreads();

  // One thread for each of the 4 x 64 entries.
  const int product = static_cast<int>(threadIdx.x) / 64;
  const int entry = static_cast<int>(threadIdx.x) % 64;
  double sum = 0;
  for (const auto& warp : partial) sum += warp[product][entry / 2].sums[entry % 2];
  const int i = 8 * groups.x + entry / 8;
  const int j = 8 * groups.y + entry % 8;
  if (i < period && j < period) {
    add_entry(block, period, product, i, j, groups.x != groups.y, static_cast<std::int64_t>(sum));
  }
}

}  // namespace

void sum_second_order_on_gpu(const Stream& stream, const SegmentTile& tile, std::int64_t* out) {
  const Index group_pairs = pair_count(ceil_div(tile.cuts.period, 8));
  launch_kernel(stream, tile.cuts.period == 8 ? sum_products<8> : sum_products<0>,
                {tile.units.size() * group_pairs, block_threads, 0},
                SecondOrderLaunch{tile, out, static_cast<unsigned>(group_pairs)});
}

}  // namespace halocorr::correlation
