// Periodograms of the usual lengths in one kernel. A block transforms one window after another in
// shared memory, as A + iB, and keeps the sums of its bins in registers. cuFFT would need a fixed
// batch of 32 MiB to be as quick as the upload, whatever `--memory` allows.

#include "kernels/correlation/warp_gpu.cuh"

namespace halocorr::correlation {
namespace {

constexpr int thread_samples = 8;
constexpr int thread_bins = thread_samples / 2;

/// With more, a thread's middle digit could overflow.
constexpr Index most_block_windows = Index{1} << 14;

/// Values in shared memory, with a gap after every eighth against bank conflicts.
struct Padded {
  Complex128* values;

  static constexpr int size_of(int count) { return count + count / 8; }
  __device__ __forceinline__ Complex128& operator[](int index) const {
    return values[size_of(index)];
  }
};

__device__ __forceinline__ Complex128 operator+(Complex128 x, Complex128 y) {
  return {x.re + y.re, x.im + y.im};
}

__device__ __forceinline__ Complex128 operator-(Complex128 x, Complex128 y) {
  return {x.re - y.re, x.im - y.im};
}

__device__ __forceinline__ Complex128 operator*(Complex128 x, Complex128 y) {
  return {fma(x.re, y.re, -(x.im * y.im)), fma(x.re, y.im, x.im * y.re)};
}

/// Two stages of a transform by decimation in frequency, for four values that are `quarter` apart.
__device__ __forceinline__ void store_butterfly(Padded line, int first, int quarter,
                                                const Complex128 (&x)[4], Complex128 turn) {
  const Complex128 even = x[0] + x[2];
  const Complex128 odd = x[1] + x[3];
  const Complex128 across = x[0] - x[2];
  const Complex128 down{x[1].im - x[3].im, x[3].re - x[1].re};
  const Complex128 twice = turn * turn;
  line[first] = even + odd;
  line[first + quarter] = (even - odd) * twice;
  line[first + 2 * quarter] = (across + down) * turn;
  line[first + 3 * quarter] = (across - down) * (twice * turn);
}

template <int Length>
struct Window {
  static constexpr int threads = Length / thread_samples;
  static constexpr int shared_bytes = Padded::size_of(Length + Length / 4) * sizeof(Complex128);

  Padded line;
  Padded turns;  ///< exp(-2 pi i k / Length), for a quarter of the circle.

  /// Where a bin lies after the transform, and the reverse.
  __device__ static int reversed(int index) {
    return static_cast<int>(__brev(index) / (0x80000000U / (Length / 2)));
  }

  /// Removes the mean, tapers, and makes the first two stages.
  __device__ __forceinline__ void load(const SamplePair* samples, int2* warp_totals) const {
    SamplePair own[2][4];
    int2 total{};
#pragma unroll
    for (int i = 0; i < thread_samples; ++i) {
      const SamplePair pair = own[i % 2][i / 2] = load_pair(samples + i * threads + threadIdx.x);
      total = {total.x + pair.a, total.y + pair.b};
    }
    total = across_warp(total, [](int2 x, int2 y) { return int2{x.x + y.x, x.y + y.y}; });
    if (leads_warp()) warp_totals[threadIdx.x / warp_threads] = total;
    __syncthreads();
    total = {};
#pragma unroll
    for (int warp = 0; warp < threads / warp_threads; ++warp)
      total = {total.x + warp_totals[warp].x, total.y + warp_totals[warp].y};
    const Complex128 mean{total.x / double{Length}, total.y / double{Length}};
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int first = half * threads + static_cast<int>(threadIdx.x);
      const Complex128 turn = turns[first];
      const double cosines[] = {turn.re, turn.im, -turn.re, -turn.im};
      Complex128 x[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const double taper = 0.5 - 0.5 * cosines[i];
        x[i] = {(own[half][i].a - mean.re) * taper, (own[half][i].b - mean.im) * taper};
      }
      store_butterfly(line, first, Length / 4, x, turn);
    }
  }

  /// The stages that remain of transforms of `Span` values each.
  template <int Span>
  __device__ __forceinline__ void finish() const {
    __syncthreads();
    if constexpr (Span == 2) {
#pragma unroll
      for (int i = 0; i < thread_samples / 2; ++i) {
        const int first = 2 * (i * threads + static_cast<int>(threadIdx.x));
        const Complex128 x = line[first];
        const Complex128 y = line[first + 1];
        line[first] = x + y;
        line[first + 1] = x - y;
      }
      __syncthreads();
    } else if constexpr (Span > 2) {
      constexpr int quarter = Span / 4;
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int index = half * threads + static_cast<int>(threadIdx.x);
        const int first = index / quarter * Span + index % quarter;
        const Complex128 x[] = {line[first], line[first + quarter], line[first + 2 * quarter],
                                line[first + 3 * quarter]};
        store_butterfly(line, first, quarter, x, turns[index % quarter * (Length / Span)]);
      }
      finish<quarter>();
    }
  }

  /// Parts the spectra of A and B at one bin, and adds their products.
  __device__ __forceinline__ void add_bin(int bin, BinSums& sums) const {
    const Complex128 x = line[reversed(bin)];
    const Complex128 y = line[reversed((Length - bin) % Length)];
    zip(sums,
        bin_products({(x.re + y.re) / 2, (x.im - y.im) / 2},
                     {(x.im + y.im) / 2, (y.re - x.re) / 2}),
        [](Limbs& sum, double product) {
          add_whole_number(sum, rint(product), [](auto& digit, auto more) { digit += more; });
        });
  }
};

__device__ __forceinline__ void add_to_tile(BinSums& total, const BinSums& sums) {
  zip(total, sums, [](Limbs& to, const Limbs& sum) {
    AddAtomically{}(to.low, sum.low);
    AddAtomically{}(to.middle, sum.middle % (std::int64_t{1} << 32));
    AddAtomically{}(to.high, sum.middle / (std::int64_t{1} << 32));
  });
}

template <int Length>
__global__ void __launch_bounds__(Length / thread_samples, 4096 / Length)
    sum_windows(const __grid_constant__ WelchJob job) {
  using Own = Window<Length>;
  extern __shared__ Complex128 memory[];
  __shared__ int2 warp_totals[Own::threads / warp_threads];
  __shared__ BinSums last_bin;
  const Own window{{memory}, {memory + Padded::size_of(Length)}};
  const auto thread = static_cast<int>(threadIdx.x);
  for (int k = thread; k < Length / 4; k += Own::threads)
    sincospi(-2.0 * k / Length, &window.turns[k].im, &window.turns[k].re);
  if (thread == 0) last_bin = {};

  // The bins of the lower half lie at the even places.
  const auto own_bin = [&](int i) { return Own::reversed(2 * (i * Own::threads + thread)); };
  BinSums sums[thread_bins] = {};
  const Range own = job.windows.piece(blockIdx.x, ceil_div(job.windows.size(), gridDim.x));
  for (Index number = own.begin; number < own.end; ++number) {
    window.load(job.samples_of(number), warp_totals);
    window.template finish<Length / 4>();
#pragma unroll
    for (int i = 0; i < thread_bins; ++i) window.add_bin(own_bin(i), sums[i]);
    if (thread == 0) window.add_bin(Length / 2, last_bin);
  }
#pragma unroll
  for (int i = 0; i < thread_bins; ++i) add_to_tile(job.out[own_bin(i)], sums[i]);
  if (thread == 0) add_to_tile(job.out[Length / 2], last_bin);
}

template <int Length>
void launch_for_length(const Stream& stream, const WelchJob& job) {
  if constexpr (is_fused_length(Length / 2)) {
    if (job.shape.length < Length) return launch_for_length<Length / 2>(stream, job);
  }
  using Own = Window<Length>;
  allow_all_shared_memory(sum_windows<Length>);
  const Index count = job.windows.size();
  const Index resident = resident_blocks(sum_windows<Length>, Own::threads, Own::shared_bytes);
  const Index blocks =
      std::max(std::min(resident, ceil_div(count, 8)), ceil_div(count, most_block_windows));
  launch_kernel(stream, sum_windows<Length>, {blocks, Own::threads, Own::shared_bytes}, job);
}

}  // namespace

void sum_fused_periodograms_on_gpu(const Stream& stream, const WelchJob& job) {
  launch_for_length<4096>(stream, job);
}

}  // namespace halocorr::correlation
