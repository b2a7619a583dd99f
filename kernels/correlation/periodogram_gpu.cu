// Periodograms on the GPU. A batch of windows is tapered, transformed by cuFFT, and added up.

#include "kernels/correlation/warp_gpu.cuh"

namespace halocorr::correlation {
namespace {

/// One batch of windows. A window's place in it depends on its number in the record alone, so that
/// its bits do not depend on the tile; places outside the tile are left empty.
struct WindowBatch {
  WelchJob job;
  Index first_window;
  double* tapered;
  Complex128* bins;
};

constexpr int thread_samples = 8;
constexpr int most_taper_threads = 1024;

/// A block for each window.
__global__ void __launch_bounds__(most_taper_threads)
    taper_windows(const __grid_constant__ WindowBatch batch) {
  __shared__ longlong2 warp_totals[most_taper_threads / warp_threads];
  const WelchJob& job = batch.job;
  const auto length = static_cast<int>(job.shape.length);
  const auto thread = static_cast<int>(threadIdx.x);
  const auto threads = static_cast<int>(blockDim.x);
  const Index window = batch.first_window + blockIdx.x;
  const SamplePair* const start = job.windows.contains(window) ? job.samples_of(window) : nullptr;
  const auto sample = [&](int i) { return start != nullptr ? load_pair(start + i) : SamplePair{}; };
  const auto plus = [](longlong2 x, longlong2 y) { return longlong2{x.x + y.x, x.y + y.y}; };

  longlong2 total{};
#pragma unroll thread_samples
  for (int i = thread; i < length; i += threads) {
    const SamplePair pair = sample(i);
    total = plus(total, {pair.a, pair.b});
  }
  total = across_warp(total, plus);
  if (leads_warp()) warp_totals[thread / warp_threads] = total;
  __syncthreads();
  total = {};
  for (int warp = 0; warp < threads / warp_threads; ++warp) total = plus(total, warp_totals[warp]);

  const double mean_a = static_cast<double>(total.x) / length;
  const double mean_b = static_cast<double>(total.y) / length;
  double* const a = batch.tapered + 2 * job.shape.length * blockIdx.x;
#pragma unroll 4
  for (int i = thread; i < length; i += threads) {
    const SamplePair pair = sample(i);
    const double taper = hann(i, length);
    a[i] = (pair.a - mean_a) * taper;
    a[length + i] = (pair.b - mean_b) * taper;
  }
}

constexpr int adding_warps = plain_block_threads / warp_threads;
constexpr int block_windows = 8 * adding_warps;
constexpr int bin_digits = sizeof(BinSums) / sizeof(std::int64_t);

/// A block takes a bin for each lane, and its warps share out `block_windows` windows. They combine
/// their sums first, so that the atomic additions are few and go to neighbouring addresses.
__global__ void add_periodograms(const __grid_constant__ WindowBatch batch) {
  __shared__ BinSums parts[adding_warps][warp_threads];
  const Index bins = batch.job.shape.bins();
  const auto columns = static_cast<unsigned>(ceil_div(bins, warp_threads));
  const Range own = Range{0, bins}.piece(blockIdx.x % columns, warp_threads);
  const Range windows = Range{0, batch.job.batch}.piece(blockIdx.x / columns, block_windows);
  const int warp = static_cast<int>(threadIdx.x) / warp_threads;

  BinProducts<LimbSum> sums{};
  if (lane_index() < own.size()) {
    const Complex128* const bin = batch.bins + own.begin + lane_index();
#pragma unroll 4
    for (Index w = windows.begin + warp; w < windows.end; w += adding_warps)
      add_bin_products(sums, bin[2 * w * bins], bin[(2 * w + 1) * bins]);
  }
  zip(parts[warp][lane_index()], sums, [](Limbs& part, const LimbSum& sum) {
    sum.add_to(part, [](std::int64_t& digit, std::int64_t value) { digit = value; });
  });
  __syncthreads();

  const auto digits = [](BinSums* first) { return reinterpret_cast<std::int64_t*>(first); };
  for (Index i = threadIdx.x; i < own.size() * bin_digits; i += plain_block_threads) {
    std::int64_t total = 0;
    for (BinSums* const part : parts) total += digits(part)[i];
    AddAtomically{}(digits(batch.job.out + own.begin)[i], total);
  }
}

}  // namespace

void sum_periodograms_on_gpu(const Stream& stream, const WelchJob& job, Bytes scratch) {
  auto* const tapered = reinterpret_cast<double*>(scratch.data());
  auto* const bins =
      reinterpret_cast<Complex128*>(scratch.data() + bins_offset(job.shape, job.batch));
  const Bytes work = scratch.subspan(batch_bytes(job.shape, job.batch));
  const auto threads = static_cast<int>(std::min<Index>(
      round_up(ceil_div(job.shape.length, thread_samples), warp_threads), most_taper_threads));
  const Index blocks =
      ceil_div(job.shape.bins(), warp_threads) * ceil_div(job.batch, block_windows);
  for (Index first = round_down(job.windows.begin, job.batch); first < job.windows.end;
       first += job.batch) {
    const WindowBatch batch{job, first, tapered, bins};
    launch_kernel(stream, taper_windows, {job.batch, threads, 0}, batch);
    job.fft->run_with(stream, tapered, bins, work);
    launch_kernel(stream, add_periodograms, {blocks, plain_block_threads, 0}, batch);
  }
}

}  // namespace halocorr::correlation
