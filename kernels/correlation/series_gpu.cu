// Pairing of channels, and lags, on the GPU.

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

/// One batch of groups of runs.
struct FrameBatch {
  LagJob job;
  LagFrames frames;
  Index first_group;
  Index groups;
  Complex128* spectra;   ///< A frame for each run, and one more.
  Complex128* products;  ///< Two frames for each group.

  [[nodiscard]] constexpr Index first_run() const { return first_group * LagFrames::group_runs; }

  /// The frame and the place in it, for a kernel that has a thread for each.
  [[nodiscard]] __device__ int2 place() const {
    const auto index = static_cast<int>(thread_index());
    const auto length = static_cast<int>(frames.length);
    return {index / length, index % length};
  }
};

__global__ void load_frames(const __grid_constant__ FrameBatch batch) {
  const auto [run, i] = batch.place();
  batch.spectra[thread_index()] = batch.frames.load(batch.job.samples, batch.first_run() + run, i);
}

__global__ void multiply_frames(const __grid_constant__ FrameBatch batch) {
  const auto [group, k] = batch.place();
  const Index length = batch.frames.length;
  LagFrames::Products sums{};
#pragma unroll
  for (int i = 0; i < LagFrames::group_runs; ++i) {
    const Index run = group * LagFrames::group_runs + i;
    if (batch.first_run() + run >= batch.frames.runs()) break;
    batch.frames.multiply(k, batch.spectra + run * length, batch.spectra + (run + 1) * length,
                          sums);
  }
  batch.products[2 * group * length + k] = sums.of_a;
  batch.products[(2 * group + 1) * length + k] = sums.of_b;
}

constexpr Index groups_per_thread = 4;

__global__ void add_frames(const __grid_constant__ FrameBatch batch) {
  const Index lag = thread_index() % (batch.job.lags + 1);
  const Range groups =
      Range{0, batch.groups}.piece(thread_index() / (batch.job.lags + 1), groups_per_thread);
  LagSums sums{};
  for (Index group = groups.begin; group < groups.end; ++group) {
    const Complex128* const of_a = batch.products + 2 * group * batch.frames.length + lag;
    batch.frames.add(sums, {*of_a, of_a[batch.frames.length]});
  }
  zip(batch.job.out[lag], sums, AddAtomically{});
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
  const Index runs = with.batch * LagFrames::group_runs + 1;
  auto* const spectra = reinterpret_cast<Complex128*>(scratch.data());
  Complex128* const products = spectra + runs * length;
  for (Index first = 0; first < with.frames.groups(); first += with.batch) {
    const FrameBatch batch{job, with.frames, first, with.batch, spectra, products};
    launch_threads(stream, load_frames, runs * length, batch);
    with.forward->run(stream, spectra, spectra);
    launch_threads(stream, multiply_frames, with.batch * length, batch);
    with.inverse->run(stream, products, products);
    launch_threads(stream, add_frames, ceil_div(with.batch, groups_per_thread) * (job.lags + 1),
                   batch);
  }
}

}  // namespace halocorr::correlation
