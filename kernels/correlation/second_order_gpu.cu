// Second-order sums on the FP64 tensor cores, straight from the samples. A unit's sums of whole
// numbers are below 2^53, so float64 adds them exactly.
//
// The period is cut into groups of eight positions, and those into panels of one or two groups. A
// block of threads takes one unit and one pair of panels; its warps share out the segments, and
// their sums meet in shared memory. A period of four or less fills its group with several segments.

#include "kernels/correlation/warp_gpu.cuh"

namespace halocorr::correlation {
namespace {

constexpr int block_warps = 8;
constexpr int block_threads = block_warps * warp_threads;

template <typename Tile, typename Sum>
struct SecondOrderLaunch {
  Tile tile;
  Sum* out;
  unsigned panel_pairs;
};

/// For the groups i and j: a[i] a[j], b[i] a[j], a[i] b[j] and b[i] b[j].
enum Product : std::uint8_t { aa, ba, ab, bb, products };

/// `Period` is 0 unless it is known here, which saves the arithmetic on addresses. A panel has
/// `Side` groups.
template <typename Tile, int Period, int Side>
class PanelSums {
 public:
  /// The segments in one group.
  static constexpr int abreast = Period == 0 ? 1 : 8 / Period;

  __device__ PanelSums(const Tile& tile, int2 panels)
      : tile_(tile),
        period_(Period != 0 ? Period : static_cast<int>(tile.cuts.period)),
        panels_(panels) {}

  /// Adds a warp's share of a unit. Returns the lane's count of clipped samples, which the pairs of
  /// equal panels make for all.
  template <bool SamePanel>
  __device__ __forceinline__ int add(Range segments) {
    constexpr int steps = SamePanel && Side == 1 ? 8 : 4;
    constexpr int stride = 4 * abreast;
    const int lane = lane_index();
    const int position = abreast > 1 ? lane / 4 % period_ : lane / 4;
    const int beside = abreast > 1 ? lane / 4 / period_ : 0;
    const int count = beside < abreast ? static_cast<int>(segments.size()) : 0;
    int clipped = 0;
    for (int first = static_cast<int>(threadIdx.x) / warp_threads * stride * steps;
         first < static_cast<int>(segments.size()); first += block_warps * stride * steps) {
      const int own = first + 4 * beside + lane % 4;
      Cursor cursor(tile_, segments.begin, period_);
      cursor.advance(own);
      const auto place = [&](int panel, int group) {
        return 8 * (Side * panel + group) + position;
      };
      const auto exists = [&](int step, int at) {
        return at < period_ && stride * step < count - own;
      };
      Loaded rows[steps][Side];
      Loaded cols[steps][Side];
#pragma unroll
      for (int i = 0; i < steps * Side; ++i) {
        const auto load = [&](int at) {
          return cursor.load(stride * (i / Side), at, exists(i / Side, at));
        };
        rows[i / Side][i % Side] = load(place(panels_.x, i % Side));
        cols[i / Side][i % Side] =
            SamePanel ? rows[i / Side][i % Side] : load(place(panels_.y, i % Side));
      }
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        multiply<SamePanel>(rows[step], cols[step]);
        if (SamePanel) clipped += clipped_in(rows[step]);
      }
    }
    return clipped;
  }

  /// For all threads of the block. Adds the sums of its warps to the record's block.
  template <typename Sum>
  __device__ __forceinline__ void store(Sum* block) const {
    __shared__ Fragment partial[block_warps][products][warp_threads];
#pragma unroll
    for (int pair = 0; pair < Side * Side; ++pair) {
      const int2 groups{Side * panels_.x + pair / Side, Side * panels_.y + pair % Side};
      if (groups.x > groups.y || 8 * groups.y >= period_) continue;
      if (pair > 0) __syncthreads();
#pragma unroll
      for (int product = 0; product < products; ++product)
        partial[threadIdx.x / warp_threads][product][threadIdx.x % warp_threads] =
            sums_[pair][product];
      __syncthreads();

      // One thread for each of the 4 x 64 entries.
      const int product = static_cast<int>(threadIdx.x) / 64;
      const int i = 8 * groups.x + static_cast<int>(threadIdx.x) % 64 / 8;
      const int j = 8 * groups.y + static_cast<int>(threadIdx.x) % 8;
      if (i >= period_ || j >= period_) continue;
      double sum = 0;
      for (int beside = 0; beside < abreast; ++beside) {
        const int entry = static_cast<int>(threadIdx.x) % 64 + 9 * Period * beside;
        for (const auto& warp : partial) sum += warp[product][entry / 2].sums[entry % 2];
      }
      add_entry(block, product, i, j, groups.x != groups.y, sum);
    }
  }

 private:
  using Cursor = SegmentCursor<Tile>;
  using Loaded = typename Cursor::Loaded;

  __device__ __forceinline__ int clipped_in(const Loaded (&groups)[Side]) const {
    int count = 0;
    if constexpr (std::is_same_v<Tile, SegmentTile>) {
#pragma unroll
      for (const Loaded& both : groups) {
        count += count_clipped(from_bits<SamplePair>(both.early), tile_) +
                 count_clipped(from_bits<SamplePair>(both.late), tile_);
      }
    }
    return count;
  }

  template <bool SamePanel>
  __device__ __forceinline__ void multiply(const Loaded (&rows)[Side], const Loaded (&cols)[Side]) {
#pragma unroll
    for (int col = 0; col < Side; ++col) {
      if (col > 0 && 8 * (Side * panels_.y + col) >= period_) break;
#pragma unroll
      for (int row = 0; row < (SamePanel ? col + 1 : Side); ++row) {
        Fragment(&sums)[products] = sums_[row * Side + col];
        add_to_both(sums[ab], sums[bb], rows[row].a(), rows[row].b(), cols[col].b());
        add_to_both(sums[aa], sums[ba], rows[row].a(), rows[row].b(), cols[col].a());
      }
    }
  }

  /// Adds one entry of a product to the block's matrices, and its mirror image if nothing else
  /// makes that.
  template <typename Sum>
  __device__ __forceinline__ void add_entry(Sum* block, int product, int i, int j, bool mirrored,
                                            double sum) const {
    const SecondOrderLayout layout{period_};
    Index matrix = SecondOrderLayout::cross();
    if (product == aa) matrix = layout.auto_a();
    if (product == bb) matrix = layout.auto_b();
    if (product != ba)
      add_second_order(tile_, block[matrix + i * period_ + j], sum, AddAtomically{});
    if (product != ab && mirrored)
      add_second_order(tile_, block[matrix + j * period_ + i], sum, AddAtomically{});
  }

  const Tile& tile_;
  int period_;
  int2 panels_;
  Fragment sums_[Side * Side][products] = {};
};

template <typename Tile, typename Sum, int Period, int Side>
__global__ void __launch_bounds__(block_threads, 4 / Side)
    sum_products(const __grid_constant__ SecondOrderLaunch<Tile, Sum> launch) {
  const Tile& tile = launch.tile;
  const Index unit = tile.units.begin + blockIdx.x / launch.panel_pairs;
  const int2 panels =
      Period != 0 ? int2{} : pair_at(static_cast<int>(blockIdx.x % launch.panel_pairs));
  const Range segments = segments_in_tile(tile, unit);
  const SecondOrderLayout layout{tile.cuts.period};
  Sum* const block = launch.out + block_in_tile(tile, unit) * layout.size();

  PanelSums<Tile, Period, Side> sums(tile, panels);
  [[maybe_unused]] const int clipped =
      panels.x == panels.y ? sums.template add<true>(segments) : sums.template add<false>(segments);
  if constexpr (std::is_same_v<Tile, SegmentTile>) {
    const int total = __reduce_add_sync(whole_warp, clipped);
    if (leads_warp()) AddAtomically{}(block[layout.clipped()], total);
  }
  sums.store(block);
}

template <int Period, int Side, typename Tile, typename Sum>
void launch_products(const Stream& stream, const Tile& tile, Sum* out) {
  const Index panel_pairs = pair_count(ceil_div(tile.cuts.period, 8 * Side));
  launch_kernel(stream, sum_products<Tile, Sum, Period, Side>,
                {tile.units.size() * panel_pairs, block_threads, 0},
                SecondOrderLaunch<Tile, Sum>{tile, out, static_cast<unsigned>(panel_pairs)});
}

template <typename Tile, typename Sum>
void launch_for_period(const Stream& stream, const Tile& tile, Sum* out) {
  switch (tile.cuts.period) {
    case 1:
      return launch_products<1, 1>(stream, tile, out);
    case 2:
      return launch_products<2, 1>(stream, tile, out);
    case 3:
      return launch_products<3, 1>(stream, tile, out);
    case 4:
      return launch_products<4, 1>(stream, tile, out);
    case 8:
      return launch_products<8, 1>(stream, tile, out);
    default:
      return tile.cuts.period < 8 ? launch_products<0, 1>(stream, tile, out)
                                  : launch_products<0, 2>(stream, tile, out);
  }
}

}  // namespace

void sum_second_order_on_gpu(const Stream& stream, const SegmentTile& tile, std::int64_t* out) {
  launch_for_period(stream, tile, out);
}

void sum_second_order_on_gpu(const Stream& stream, const ResampledTile& tile, Limbs* out) {
  launch_for_period(stream, tile, out);
}

}  // namespace halocorr::correlation
