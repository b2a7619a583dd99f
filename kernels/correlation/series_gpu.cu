// Pairing of channels, lags and periodograms on the GPU.

#include "kernels/correlation/warp_gpu.cuh"

namespace halocorr::correlation {
namespace {

constexpr int block_threads = plain_block_threads;
constexpr int block_warps = block_threads / warp_threads;

struct Pairing {
  ChannelView a;
  ChannelView b;
  std::span<SamplePair> out;
};

__global__ void pair_channels(const __grid_constant__ Pairing pairing) {
  const Index t = thread_index();
  if (t >= static_cast<Index>(pairing.out.size())) return;
  pairing.out[t] = {load_sample(pairing.a, t), load_sample(pairing.b, t)};
}

constexpr int direct_block_samples = 8192;

/// A block takes a run of t. Its warps share out the lags; "lag" -1 stands for the plain sums.
__global__ void sum_direct_lags(const __grid_constant__ LagJob job) {
  __shared__ SamplePair run[direct_block_samples + most_direct_lags];
  const Range own = Range{0, job.own}.piece(blockIdx.x, direct_block_samples);
  const int count = static_cast<int>(own.size());
  const int lags = static_cast<int>(job.lags);
  for (int i = static_cast<int>(threadIdx.x); i < count + max(lags, 0); i += block_threads) {
    const Index t = own.begin + i;
    run[i] = t < static_cast<Index>(job.samples.size()) ? load_pair(&job.samples[t]) : SamplePair{};
  }
  __syncthreads();

  const int lane = static_cast<int>(threadIdx.x) % warp_threads;
  for (int lag = static_cast<int>(threadIdx.x) / warp_threads - 1; lag <= lags;
       lag += block_warps) {
    LagSums sums{};
    for (int i = lane; i < count; i += warp_threads) {
      add_lag_products(sums, run[i], lag < 0 ? SamplePair{1, 1} : run[i + lag]);
    }
    zip(lag < 0 ? *job.plain_sums : job.out[lag], sums,
        [&](std::int64_t& total, std::int64_t part) {
          const std::int64_t sum = warp_sum(part);
          if (lane == 0) AddAtomically{}(total, sum);
        });
  }
}

/// One batch of frames. Each kernel has a thread for each frame and each of `width` items.
struct FrameBatch {
  LagJob job;
  LagFrames frames;
  Index first_frame;
  Index count;
  Complex128* memory;

  __device__ Complex128* own(Index frame) const { return memory + 2 * frame * frames.length; }
  __device__ Complex128* all(Index frame) const { return own(frame) + frames.length; }
};

__global__ void load_frames(const __grid_constant__ FrameBatch batch) {
  const Index frame = thread_index() / batch.frames.length;
  if (frame >= batch.count) return;
  batch.frames.load(batch.job.samples, batch.job.own, batch.first_frame + frame,
                    thread_index() % batch.frames.length, batch.own(frame), batch.all(frame));
}

__global__ void multiply_frames(const __grid_constant__ FrameBatch batch) {
  const Index bins = batch.frames.length / 2 + 1;
  const Index frame = thread_index() / bins;
  if (frame < batch.count)
    batch.frames.multiply(thread_index() % bins, batch.own(frame), batch.all(frame));
}

__global__ void add_frames(const __grid_constant__ FrameBatch batch) {
  const Index frame = thread_index() / (batch.job.lags + 1);
  const Index lag = thread_index() % (batch.job.lags + 1);
  if (frame >= batch.count) return;
  LagSums sums{};
  batch.frames.add(sums, lag, batch.own(frame), batch.all(frame));
  zip(batch.job.out[lag], sums, AddAtomically{});
}

/// One batch of windows. A window's place in it depends on its number in the record alone, so that
/// its bits do not depend on the tile; places outside the tile are left empty.
struct WindowBatch {
  WelchJob job;
  Index first_window;
  double* tapered;
  Complex128* bins;
};

/// A block for each window.
__global__ void taper_windows(const __grid_constant__ WindowBatch batch) {
  __shared__ std::int64_t totals[2];
  const WelchJob& job = batch.job;
  const Index length = job.shape.length;
  const Index window = batch.first_window + blockIdx.x;
  const bool exists = job.windows.contains(window);
  const auto sample = [&](Index i) {
    return exists ? load_pair(&job.samples[(window - job.windows.begin) * job.shape.step() + i])
                  : SamplePair{};
  };

  if (threadIdx.x == 0) totals[0] = totals[1] = 0;
  __syncthreads();
  LagSums sums{};
  for (Index i = threadIdx.x; i < length; i += blockDim.x)
    add_lag_products(sums, sample(i), {1, 1});
  sums = {warp_sum(sums.aa), warp_sum(sums.bb)};
  if (leads_warp()) {
    AddAtomically{}(totals[0], sums.aa);
    AddAtomically{}(totals[1], sums.bb);
  }
  __syncthreads();

  const double mean_a = static_cast<double>(totals[0]) / static_cast<double>(length);
  const double mean_b = static_cast<double>(totals[1]) / static_cast<double>(length);
  double* const a = batch.tapered + 2 * length * blockIdx.x;
  for (Index i = threadIdx.x; i < length; i += blockDim.x) {
    const double taper = hann(i, length);
    a[i] = (sample(i).a - mean_a) * taper;
    a[length + i] = (sample(i).b - mean_b) * taper;
  }
}

constexpr Index windows_per_thread = 16;

__global__ void add_periodograms(const __grid_constant__ WindowBatch batch) {
  const Index bins = batch.job.shape.bins();
  const Index k = thread_index() % bins;
  const Range windows = Range{0, batch.job.batch}.piece(thread_index() / bins, windows_per_thread);
  BinProducts<LimbSum> sums{};
  for (Index w = windows.begin; w < windows.end; ++w) {
    add_bin_products(sums, batch.bins[2 * w * bins + k], batch.bins[(2 * w + 1) * bins + k]);
  }
  zip(batch.job.out[k], sums,
      [](Limbs& total, const LimbSum& sum) { sum.add_to(total, AddAtomically{}); });
}

}  // namespace

void pair_up_on_gpu(const Stream& stream, const ChannelView& a, const ChannelView& b,
                    std::span<SamplePair> out) {
  launch_threads(stream, pair_channels, std::ssize(out), {a, b, out});
}

void sum_lags_directly_on_gpu(const Stream& stream, const LagJob& job) {
  launch_threads(stream, sum_direct_lags, ceil_div(job.own, direct_block_samples) * block_threads,
                 job);
}

void sum_lags_by_fft_on_gpu(const Stream& stream, const LagJob& job, const LagTransforms& with,
                            Bytes scratch) {
  const Index length = with.frames.length;
  auto* const memory = reinterpret_cast<Complex128*>(scratch.data());
  for (Index first = 0; first < ceil_div(job.own, with.frames.step()); first += with.batch) {
    const FrameBatch batch{job, with.frames, first, with.batch, memory};
    launch_threads(stream, load_frames, with.batch * length, batch);
    with.forward->run(stream, memory, memory);
    launch_threads(stream, multiply_frames, with.batch * (length / 2 + 1), batch);
    with.inverse->run(stream, memory, memory);
    launch_threads(stream, add_frames, with.batch * (job.lags + 1), batch);
  }
}

void sum_periodograms_on_gpu(const Stream& stream, const WelchJob& job, Bytes scratch) {
  auto* const tapered = reinterpret_cast<double*>(scratch.data());
  auto* const bins =
      reinterpret_cast<Complex128*>(scratch.data() + bins_offset(job.shape, job.batch));
  const int threads =
      static_cast<int>(std::min<Index>(round_up(ceil_div(job.shape.length, 4), warp_threads), 512));
  for (Index first = round_down(job.windows.begin, job.batch); first < job.windows.end;
       first += job.batch) {
    const WindowBatch batch{job, first, tapered, bins};
    launch_kernel(stream, taper_windows, {job.batch, threads, 0}, batch);
    job.fft->run(stream, tapered, bins);
    launch_threads(stream, add_periodograms,
                   job.shape.bins() * ceil_div(job.batch, windows_per_thread), batch);
  }
}

}  // namespace halocorr::correlation
