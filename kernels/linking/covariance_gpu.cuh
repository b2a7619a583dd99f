#pragma once

#include "kernels/common/warp.cuh"
#include "kernels/linking/estimation.hpp"

// A warp chooses a cell's neighbours, and sums their products on the tensor cores.

namespace halocorr::linking {

/// A tensor-core step takes so many samples, and gives a block of so many images each way.
inline constexpr int step_samples = 8;
inline constexpr int block_images = 8;

/// The room that `list_neighbours` needs.
constexpr int list_length(Shape window) {
  return static_cast<int>(round_up(window.count(), 2 * step_samples));
}

/// Lists the samples of the window that have a power and pass the test, and counts them.
template <typename Test>
__device__ __forceinline__ int list_passing(const Rows<float>& power, Box window,
                                            const Test& passes, std::uint32_t* list) {
  constexpr int at_once = 6;
  const auto cols = static_cast<unsigned>(window.cols.size());
  const auto size = static_cast<unsigned>(window.shape().count());
  const auto corner = static_cast<unsigned>(power.index(window.rows.begin, window.cols.begin));
  const auto gap = static_cast<unsigned>(power.cols) - cols;
  const unsigned per_col = ((1U << 19U) + cols - 1) / cols;  // Exact for the 63x63 window.
  const unsigned lane = lane_index();
  int count = 0;
  for (unsigned first = 0; first < size; first += at_once * warp_threads) {
    unsigned samples[at_once];
    float powers[at_once];
#pragma unroll
    for (unsigned i = 0; i < at_once; ++i) {
      const unsigned place = first + i * warp_threads + lane;
      samples[i] = corner + place + (place * per_col >> 19U) * gap;
      powers[i] = place < size ? __ldg(power.data + samples[i]) : 0;
    }
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      const bool chosen = powers[i] > 0 && passes(powers[i]);
      const unsigned all = __ballot_sync(whole_warp, chosen);
      if (chosen) list[count + __popc(all & ((1U << lane) - 1))] = samples[i];
      count += __popc(all);
    }
  }
  return count;
}

/// Lists a cell's neighbours and counts them. The quad of zeros fills the list up to whole steps.
__device__ __forceinline__ int list_neighbours(const Estimation& job, Index row, Index col,
                                               float centre, std::uint32_t* list) {
  const Box window = job.ministack.geometry.window_of(row, col);
  int count = 0;
#pragma unroll 1
  for (int turn = 0; turn < 2 && count < least_neighbours; ++turn) {
    __syncwarp();
    const auto passes = [&](float power) { return turn == 1 || job.are_similar(centre, power); };
    count = list_passing(job.ministack.power, window, passes, list);
  }
  const int place = count + lane_index();
  if (place < round_up(count, step_samples))
    list[place] = static_cast<unsigned>(job.ministack.samples);
  __syncwarp();
  return count;
}

/// Where entry (i, j) of a Hermitian matrix is stored, for j up to i.
constexpr int triangle_place(int i, int j) { return i * (i + 1) / 2 + j; }

/// A square of the covariance matrix, `Blocks` blocks each way, in the registers of a warp. If it
/// is `Whole`, the matrix has no other squares, and only the lower blocks are summed.
///
/// The 16 rows of a tensor-core product are the real and the imaginary sums of eight images, and
/// its 16 terms are the two parts of eight samples. A sample is the sum of a large and a small
/// bfloat16 value. Three products cover all but the two small ones, to 1e-5 of the result.
template <int Blocks, bool Whole>
class CovarianceSquare {
 public:
  /// The square starts at those images.
  __device__ __forceinline__ CovarianceSquare(int first_row, int first_col)
      : first_row_(first_row), first_col_(first_col) {}

  __device__ __forceinline__ void add_up(const Ministack& stack, const std::uint32_t* list,
                                         int count) {
    const Planes row_planes = planes_from(stack, first_row_);
    const Planes col_planes = planes_from(stack, first_col_);
    // Four lanes take four consecutive neighbours, which mostly share a line of the cache.
    const std::uint32_t* own = list + lane_index() % 4;
#pragma unroll(Blocks <= 2 ? 4 : Whole ? 2 : 1)
    for (int first = 0; first < count; first += step_samples, own += step_samples) {
      const Operands rows = load(row_planes, own[0], own[4]);
      const Operands cols = Whole ? rows : load(col_planes, own[0], own[4]);
      multiply(rows.large, cols.small);
      multiply(rows.small, cols.large);
      multiply(rows.large, cols.large);
    }
  }

  /// Sets each image's 1 / sqrt(power). The square must lie on the diagonal.
  __device__ __forceinline__ void store_scales(float* scales) const {
    const int group = lane_index() / 4;
    if (group / 2 != lane_index() % 4) return;
#pragma unroll
    for (int block = 0; block < Blocks; ++block) {
      const float(&sums)[4] = sums_[block][block];
      scales[first_row_ + image_of(block, group)] =
          inverse_root_or_zero(group % 2 == 0 ? sums[0] : sums[1]);
    }
  }

  /// Stores the coherence in a lower triangle.
  __device__ __forceinline__ void store(const float* scales, float2* triangle) const {
#pragma unroll
    for (int a = 0; a < Blocks; ++a) {
#pragma unroll
      for (int b = 0; b < (Whole ? a + 1 : Blocks); ++b) {
#pragma unroll
        for (int side = 0; side < 2; ++side) {
          const int i = first_row_ + image_of(a, lane_index() / 4);
          const int j = first_col_ + image_of(b, 2 * (lane_index() % 4) + side);
          if (i < j && (!Whole || a == b)) continue;  // Its mirror image is summed too.
          triangle[triangle_place(max(i, j), min(i, j))] =
              lower_entry(i, j, {sums_[a][b][side], sums_[a][b][2 + side]}, scales[i] * scales[j]);
        }
      }
    }
  }

 private:
  /// The coherence of images i and j, with the later one first.
  __device__ __forceinline__ static float2 lower_entry(int i, int j, float2 sum, float scale) {
    const float2 value =
        i == j ? float2{1, 0} : float2{sum.x * scale, sum.y * (i < j ? -scale : scale)};
    return scale > 0 ? value : float2{0, 0};
  }

  /// One image in two samples, in the registers of the product's left side. The first two are also
  /// its right side.
  struct Operand {
    std::uint32_t re;
    std::uint32_t im;
    std::uint32_t im_again;
    std::uint32_t minus_re;
  };

  /// For each two blocks, where this lane's images are in the first sample.
  using Planes = std::array<const Packed*, (Blocks + 1) / 2>;

  struct Operands {
    Operand large[Blocks];
    Operand small[Blocks];
  };

  /// Two blocks take alternate images, so that one 16-byte load serves both.
  __device__ __forceinline__ static int image_of(int block, int group) {
    const bool is_paired = (block | 1) < Blocks;
    return is_paired ? block / 2 * 2 * block_images + 2 * group + block % 2
                     : block * block_images + group;
  }

  __device__ __forceinline__ static Planes planes_from(const Ministack& stack, int first) {
    Planes planes;
#pragma unroll
    for (int block = 0; block < Blocks; block += 2) {
      const int image = first + image_of(block, lane_index() / 4);
      planes[block / 2] = &stack.plane_of(image)->values[image % Quad::images];
    }
    return planes;
  }

  /// The copy is made in another way, or the compiler would make it anew for every product.
  __device__ __forceinline__ static Operand parted(std::uint32_t one, std::uint32_t two) {
    const std::uint32_t re = __byte_perm(one, two, 0x5410);
    return {re, __byte_perm(one, two, 0x7632), __byte_perm(two, one, 0x3276), re ^ 0x80008000U};
  }

  __device__ __forceinline__ static Operands load(const Planes& planes, std::size_t first,
                                                  std::size_t second) {
    Operands all;
#pragma unroll
    for (int block = 0; block < Blocks; block += 2) {
      const Packed* const one = planes[block / 2] + first * Quad::images;
      const Packed* const two = planes[block / 2] + second * Quad::images;
      if (block + 1 < Blocks) {
        const uint4 a = __ldg(reinterpret_cast<const uint4*>(one));
        const uint4 b = __ldg(reinterpret_cast<const uint4*>(two));
        all.large[block] = parted(a.x, b.x);
        all.small[block] = parted(a.y, b.y);
        all.large[block + 1] = parted(a.z, b.z);
        all.small[block + 1] = parted(a.w, b.w);
      } else {
        const uint2 a = __ldg(reinterpret_cast<const uint2*>(one));
        const uint2 b = __ldg(reinterpret_cast<const uint2*>(two));
        all.large[block] = parted(a.x, b.x);
        all.small[block] = parted(a.y, b.y);
      }
    }
    return all;
  }

  __device__ __forceinline__ void multiply(const Operand (&rows)[Blocks],
                                           const Operand (&cols)[Blocks]) {
#pragma unroll
    for (int a = 0; a < Blocks; ++a) {
#pragma unroll
      for (int b = 0; b < (Whole ? a + 1 : Blocks); ++b) {
        float(&sums)[4] = sums_[a][b];
        asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
            "{%8,%9}, {%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(rows[a].re), "r"(rows[a].im), "r"(rows[a].im_again), "r"(rows[a].minus_re),
              "r"(cols[b].re), "r"(cols[b].im));
      }
    }
  }

  int first_row_;
  int first_col_;
  float sums_[Blocks][Blocks][4] = {};
};

}  // namespace halocorr::linking
