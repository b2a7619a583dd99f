// Fourth moments on the FP64 tensor cores. They are the outer product of the distinct products
// a[i] a[j] with the products b[m] b[n], which are formed in registers and never stored.
//
// A warp takes one unit and one 40x40 part of the result; up to a period of 8 there is only one.
// It demodulates a stage of segments into shared memory, and adds them in chunks of eight.

#include "kernels/correlation/warp_gpu.cuh"

namespace halocorr::correlation {
namespace {

constexpr int resident_warps = 12;  ///< On a multiprocessor. More would leave too few registers.
constexpr int side = 5;             ///< Fragments along each side of a warp's part.
constexpr int part_pairs = 8 * side;
constexpr int chunk_segments = 8;

/// A *row* of a stage is one position in the segments of one chunk. Its item k holds the values of
/// segments k and k + 4, which is what lane 4 g + k gives the tensor cores.
constexpr int row_items = 4;
constexpr int stage_rows = max_fourth_moment_period;
constexpr int lane_items = stage_rows * row_items / warp_threads;

struct Stage {
  double2 a[stage_rows * row_items];
  double2 b[stage_rows * row_items];
};

union WarpMemory {
  Stage stage;
  double part[part_pairs][part_pairs];
};

template <typename Tile>
struct FourthLaunch {
  Tile tile;
  Limbs* out;
  int parts;  ///< Along each side of the result.
};

/// An item of a chunk. Holding its place in bytes saves an instruction for each load.
class ItemPlace {
 public:
  ItemPlace() = default;
  __device__ explicit ItemPlace(int position)
      : bytes_((position * row_items + lane_index() % row_items) * int{sizeof(double2)}) {}

  [[nodiscard]] __device__ __forceinline__ double2 in(const double2* chunk) const {
    return *reinterpret_cast<const double2*>(reinterpret_cast<const char*>(chunk) + bytes_);
  }

 private:
  int bytes_;
};

__device__ __forceinline__ double2 times(double2 x, double2 y) { return {x.x * y.x, x.y * y.y}; }

/// A lane's share of a stage, on its way from memory.
template <typename Cursor>
class Incoming {
 public:
  /// Starts the loads for one item. Of the segments from `start` on, so many exist.
  __device__ __forceinline__ void fetch(int item, const Cursor& start, int segment, int position,
                                        int segments) {
    first_[item] = start.load(segment, position, segment < segments);
    second_[item] = start.load(segment + row_items, position, segment + row_items < segments);
  }

  __device__ __forceinline__ void demodulate_into(Stage& stage) const {
#pragma unroll
    for (int i = 0; i < lane_items; ++i) {
      stage.a[i * warp_threads + lane_index()] = {first_[i].a(), second_[i].a()};
      stage.b[i * warp_threads + lane_index()] = {first_[i].b(), second_[i].b()};
    }
  }

 private:
  typename Cursor::Loaded first_[lane_items];
  typename Cursor::Loaded second_[lane_items];
};

// A *pairing* says which pair of positions each element of the fragments along one side of a part
// stands for. It fetches a lane's share of a stage, and forms the lane's products.

/// For any period: the pairs in the order of the result.
class PairsInOrder {
 public:
  static constexpr int fixed_period = 0;  ///< None.

  __device__ PairsInOrder(int first_pair, int pairs) {
#pragma unroll
    for (int f = 0; f < side; ++f) {
      const int2 positions =
          pair_at(min(first_pair + pair_in_part(f, lane_index() / 4), pairs - 1));
      first_[f] = ItemPlace(positions.x);
      second_[f] = ItemPlace(positions.y);
    }
  }

  __device__ static int pair_in_part(int fragment, int element) { return 8 * fragment + element; }

  template <typename Cursor>
  __device__ __forceinline__ static void fetch(Incoming<Cursor>& to, const Cursor& start,
                                               int segments) {
    int lane = lane_index();
    // Opaque, or the compiler keeps all these indices in registers that the sums need.
    asm volatile("" : "+r"(lane));
    const int reciprocal = 65535 / start.period + 1;
#pragma unroll
    for (int i = 0; i < lane_items; ++i) {
      const int row = i * (warp_threads / row_items) + lane / row_items;
      const int chunk = row * reciprocal >> 16;
      to.fetch(i, start, chunk * chunk_segments + lane % row_items, row - chunk * start.period,
               segments);
    }
  }

  [[nodiscard]] __device__ __forceinline__ double2 product(const double2* chunk, int f) const {
    return times(first_[f].in(chunk), second_[f].in(chunk));
  }

 private:
  ItemPlace first_[side];
  ItemPlace second_[side];
};

/// For the default period. Element g of fragment f pairs position g with the one f further round a
/// ring. A lane's five products then share a factor, which halves its loads.
class PairsRoundRing {
 public:
  static constexpr int fixed_period = 8;

  __device__ PairsRoundRing(int /*first_pair*/, int /*pairs*/) {
#pragma unroll
    for (int f = 0; f < side; ++f) places_[f] = ItemPlace((lane_index() / 4 + f) % fixed_period);
  }

  /// The last fragment has each of its pairs twice.
  __device__ static int pair_in_part(int fragment, int element) {
    return static_cast<int>(pair_index(element, (element + fragment) % fixed_period));
  }

  template <typename Cursor>
  __device__ __forceinline__ static void fetch(Incoming<Cursor>& to, Cursor start, int segments) {
    const int segment = lane_index() % row_items;
    start.advance(segment, lane_index() / row_items);
#pragma unroll
    for (int i = 0; i < lane_items; ++i)
      to.fetch(i, start, i * chunk_segments, 0, segments - segment);
  }

  [[nodiscard]] __device__ __forceinline__ double2 product(const double2* chunk, int f) const {
    return times(places_[0].in(chunk), places_[f].in(chunk));
  }

 private:
  ItemPlace places_[side];
};

/// The fragments of the last row are kept transposed, so that they too can be added in pairs.
template <typename Pairing>
__device__ __forceinline__ void add_chunk(const double2* a, const double2* b, const Pairing& rows,
                                          const Pairing& cols, Fragment (&sums)[side][side]) {
  double2 of_a[side];
  double2 of_b[side];
#pragma unroll
  for (int f = 0; f < side; ++f) {
    of_a[f] = rows.product(a, f);
    of_b[f] = cols.product(b, f);
  }
  // The corner's two steps are apart, because the second waits for the first.
  sums[4][4].add(of_b[4].x, of_a[4].x);
#pragma unroll
  for (int c = 0; c < side; ++c) {
    add_to_both(sums[0][c], sums[1][c], of_a[0], of_a[1], of_b[c]);
    add_to_both(sums[2][c], sums[3][c], of_a[2], of_a[3], of_b[c]);
  }
  add_to_both(sums[4][0], sums[4][1], of_b[0], of_b[1], of_a[4]);
  add_to_both(sums[4][2], sums[4][3], of_b[2], of_b[3], of_a[4]);
  sums[4][4].add(of_b[4].y, of_a[4].y);
}

/// Puts a warp's sums in the order of the result, so that its atomic additions coalesce.
template <typename Pairing>
__device__ __forceinline__ void arrange(const Fragment (&sums)[side][side],
                                        double (&part)[part_pairs][part_pairs]) {
#pragma unroll
  for (int i = 0; i < 2 * side * side; ++i) {
    const int r = i / (2 * side);
    const int c = i / 2 % side;
    const int down = lane_index() / 4;
    const int across = 2 * (lane_index() % 4) + i % 2;
    const int row = Pairing::pair_in_part(r, r < side - 1 ? down : across);
    const int col = Pairing::pair_in_part(c, r < side - 1 ? across : down);
    part[row][col] = sums[r][c].sums[i % 2];
  }
}

template <typename Pairing, typename Tile>
__global__ void __launch_bounds__(warp_threads, resident_warps)
    sum_pair_products(const __grid_constant__ FourthLaunch<Tile> launch) {
  __shared__ WarpMemory memory;
  const Tile& tile = launch.tile;
  const unsigned task = blockIdx.x;
  constexpr bool is_fixed = Pairing::fixed_period > 0;
  const int parts = is_fixed ? 1 : launch.parts;
  const Index unit = tile.units.begin + task / (parts * parts);

  const int period = is_fixed ? Pairing::fixed_period : static_cast<int>(tile.cuts.period);
  const int pairs = static_cast<int>(pair_count(period));
  const int first_row = static_cast<int>(task / parts % parts) * part_pairs;
  const int first_col = static_cast<int>(task % parts) * part_pairs;
  const Pairing rows(first_row, pairs);
  const Pairing cols(first_col, pairs);
  const int stage_chunks = stage_rows / period;
  const int stage_segments = stage_chunks * chunk_segments;
  const Range segments = segments_in_tile(tile, unit);

  Fragment sums[side][side] = {};
  SegmentCursor<Tile> next(tile, segments.begin, period);
  Incoming<SegmentCursor<Tile>> incoming;
  const auto fetch = [&](int left) { Pairing::fetch(incoming, next, min(left, stage_segments)); };
  // Only a fixed period leaves the registers to fetch one stage while another is added.
  if (is_fixed) fetch(static_cast<int>(segments.size()));
  for (int left = static_cast<int>(segments.size()); left > 0; left -= stage_segments) {
    if (!is_fixed) fetch(left);
    incoming.demodulate_into(memory.stage);
    __syncwarp();
    next.advance(stage_segments);
    if (is_fixed) fetch(left - stage_segments);
#pragma unroll is_fixed ? lane_items : 1
    for (int chunk = 0; chunk < stage_chunks; ++chunk) {
      const int first = chunk * period * row_items;
      add_chunk(memory.stage.a + first, memory.stage.b + first, rows, cols, sums);
    }
    __syncwarp();
  }

  arrange<Pairing>(sums, memory.part);
  __syncwarp();
  Limbs* const out =
      launch.out + (block_in_tile(tile, unit) * pairs + first_row) * pairs + first_col;
  const int height = min(pairs - first_row, part_pairs);
  const int width = min(pairs - first_col, part_pairs);
#pragma unroll 1
  for (int i = lane_index(); i < height * part_pairs; i += warp_threads) {
    const int row = i / part_pairs;
    const int col = i % part_pairs;
    if (col < width)
      add_fourth_order(tile, out[row * pairs + col], memory.part[row][col], AddAtomically{});
  }
}

template <typename Tile>
void launch_pair_products(const Stream& stream, const Tile& tile, Limbs* out) {
  const Index parts = ceil_div(pair_count(tile.cuts.period), part_pairs);
  launch_kernel(stream,
                tile.cuts.period == PairsRoundRing::fixed_period
                    ? sum_pair_products<PairsRoundRing, Tile>
                    : sum_pair_products<PairsInOrder, Tile>,
                {tile.units.size() * parts * parts, warp_threads, 0},
                FourthLaunch<Tile>{tile, out, static_cast<int>(parts)});
}

}  // namespace

void sum_fourth_moments_on_gpu(const Stream& stream, const SegmentTile& tile, Limbs* out) {
  launch_pair_products(stream, tile, out);
}

void sum_fourth_moments_on_gpu(const Stream& stream, const ResampledTile& tile, Limbs* out) {
  launch_pair_products(stream, tile, out);
}

}  // namespace halocorr::correlation
