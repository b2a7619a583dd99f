#include "kernels/common/launch.cuh"
#include "kernels/image/bins_gpu.cuh"
#include "kernels/image/reducers_gpu.cuh"

namespace halocorr::image::detail {
namespace {

/// Limits the registers, so that this many blocks share a multiprocessor.
constexpr int blocks_together = 8;

template <typename Request>
struct Job {
  Program program;
  Request request;
};

template <typename T, int Parts>
__device__ __forceinline__ void store_runs(const Job<Target>& job, Batch batch,
                                           const Values& values) {
  unrolled<thread_pixels / run_pixels>([&](int r) {
    Run<T, Parts> run;
    unrolled<run_pixels>([&](int i) {
      if (Parts == 2)
        run.numbers[Parts * i] =
            static_cast<T>(slot_value(job.program.real_slot, r * run_pixels + i));
      run.numbers[Parts * i + Parts - 1] = static_cast<T>(values[r * run_pixels + i]);
    });
    const Index pixel = batch.start + Batch::offset(r * run_pixels);
    *reinterpret_cast<Run<T, Parts>*>(job.request.data + pixel * Parts * sizeof(T)) = run;
  });
}

__device__ __noinline__ void store_one(const Job<Target>& job, Index pixel, int i, double value) {
  const Target& target = job.request;
  const Index place = place_of(target, pixel);
  visit_target_type(target.type, [&](auto zero) {
    using T = decltype(zero);
    T* const numbers = reinterpret_cast<T*>(target.data);
    if (is_complex(target.type)) {
      numbers[2 * place] = static_cast<T>(slot_value(job.program.real_slot, i));
      numbers[2 * place + 1] = static_cast<T>(value);
    } else {
      numbers[place] = static_cast<T>(value);
    }
  });
}

__global__ __launch_bounds__(block_threads, blocks_together) void store_kernel(
    const __grid_constant__ Job<Target> job) {
  const Target& target = job.request;
  const bool direct =
      target.roll == Shape{} && reinterpret_cast<std::uintptr_t>(target.data) % 16 == 0;
  run_program(job.program, [&](Batch batch, const Values& values) {
    if (!direct || !batch.is_full()) {
      return unrolled([&](int i) {
        if (Batch::offset(i) < batch.left)
          store_one(job, batch.start + Batch::offset(i), i, values[i]);
      });
    }
    visit_target_type(target.type, [&](auto zero) {
      if (is_complex(target.type)) return store_runs<decltype(zero), 2>(job, batch, values);
      store_runs<decltype(zero), 1>(job, batch, values);
    });
  });
}

__device__ void clear_block_sum(ExactSum& sum) {
  for (unsigned i = threadIdx.x; i < ExactSum::digit_count; i += block_threads) sum.digits[i] = 0;
  __syncthreads();
}

/// With a carry, so that the total cannot overflow however many pixels there are.
__device__ void add_block_sum(const ExactSum& sum, ExactSum& total) {
  __syncthreads();
  for (int i = static_cast<int>(threadIdx.x); i < ExactSum::digit_count; i += block_threads) {
    const bool is_last = i + 1 == ExactSum::digit_count;
    total.add_to_digit(i, is_last ? sum.digits[i] : sum.digits[i] & ExactSum::digit_mask);
    if (!is_last) total.add_to_digit(i + 1, sum.digits[i] >> 32);
  }
}

__global__ __launch_bounds__(block_threads, blocks_together) void summary_kernel(
    const __grid_constant__ Job<SummaryRequest> job) {
  __shared__ BlockSummary block;
  if (leads_warp()) block.extremes[threadIdx.x / 32] = Extremes::none();
  clear_block_sum(block.sum);
  Summariser summariser(block, job.request);
  run_program(job.program, [&](Batch batch, Values& values) {
    summariser.take(job.program.pixels.begin + batch.start, values);
  });
  summariser.flush();
  add_block_sum(block.sum, job.request.out->sum);
  if (threadIdx.x != 0) return;
  Extremes all = Extremes::none();
  for (const Extremes& extremes : block.extremes) all.add(extremes);
  reinterpret_cast<Extremes*>(job.request.scratch.data())[blockIdx.x] = all;
}

struct Conclusion {
  SummaryRequest request;
  Index blocks;
};

constexpr int conclusion_threads = 256;

/// Joins the blocks' extremes, and works out the figures, each in a warp of its own.
__global__ __launch_bounds__(conclusion_threads) void conclusion_kernel(Conclusion job) {
  __shared__ std::array<Extremes, conclusion_threads / 32> of_warps;
  const SummaryRequest& request = job.request;
  const unsigned warp = threadIdx.x / 32;
  Extremes own = Extremes::none();
  for (Index i = threadIdx.x; i < job.blocks; i += conclusion_threads)
    own.add(reinterpret_cast<const Extremes*>(request.scratch.data())[i]);
  own = warp_extremes(own);
  if (leads_warp()) of_warps[warp] = own;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (const Extremes& extremes : of_warps) own.add(extremes);
    request.out->extremes = own;
  }
  __syncthreads();
  if (request.figures != nullptr && leads_warp() && warp < figure_count)
    request.figures[warp] = request.out->figure(static_cast<Figure>(warp));
}

struct SpreadRequest {
  Binning binning;
  BinFinder bins;
  Spread* out;
};

__global__ __launch_bounds__(block_threads, blocks_together) void spread_kernel(
    const __grid_constant__ Job<SpreadRequest> job) {
  // Copies of the histogram, so that few threads of a warp meet in one bank.
  constexpr int copies = 16;
  __shared__ std::array<std::array<unsigned, copies>, bin_count> counts;
  __shared__ ExactSum squares;
  for (unsigned i = threadIdx.x; i < bin_count * copies; i += block_threads)
    counts[i / copies][i % copies] = 0;
  clear_block_sum(squares);

  const Binning& binning = job.request.binning;
  WindowSum sum{binning.window};
  const unsigned own_copy = threadIdx.x % copies;
  int batches = 0;
  run_program(job.program, [&](Batch /*batch*/, Values& values) {
    if (binning.scale != 1) unrolled([&](int i) { values[i] *= binning.scale; });
    // The float64 units are the bottleneck, so this looks at the upper halves as float32.
    bool finite = true;
    unrolled([&](int i) { finite &= std::isfinite(__int_as_float(__double2hiint(values[i]))); });
    if (!finite) {
      // These go in as the mean, which adds no square, and are taken out of its bin.
      int replaced = 0;
      unrolled([&](int i) {
        replaced += is_finite(values[i]) ? 0 : 1;
        values[i] = is_finite(values[i]) ? values[i] : binning.mean;
      });
      atomicSub(&counts[binning.bin(binning.mean)][own_copy], replaced);
    }
    job.request.bins.for_each(binning, values,
                              [&](int bin) { atomicAdd(&counts[bin][own_copy], 1); });
    unrolled([&](int i) { values[i] = binning.square(values[i]); });
    sum.add_rounded(values);
    if (++batches % WindowSum::most_batches == 0) sum.flush(squares);
  });
  sum.flush(squares);
  add_block_sum(squares, job.request.out->squares);
  for (int bin = static_cast<int>(threadIdx.x); bin < bin_count; bin += block_threads) {
    Index count = 0;
    for (int copy = 0; copy < copies; ++copy) count += counts[bin][(bin + copy) % copies];
    AddAtomically{}(job.request.out->counts[bin], count);
  }
}

/// Starts as many blocks as run at once, or `least_blocks` if that is more, and returns how many.
template <typename Request>
Index launch(const Stream& stream, void (*kernel)(Job<Request>), Program program,
             const Request& request, Index least_blocks = 0) {
  static_assert(sizeof(Job<Request>) <= 4096);
  const int shared_bytes = plan_shared_memory(program, allow_all_shared_memory(kernel));
  const Index at_once = std::min({ceil_div(program.pixels.size(), block_pixels), max_blocks,
                                  resident_blocks(kernel, block_threads, shared_bytes)});
  const Index blocks = std::max(at_once, least_blocks);
  launch_kernel(stream, kernel, {blocks, block_threads, shared_bytes}, {program, request});
  return blocks;
}

}  // namespace

void store_on_gpu(const Stream& stream, const Program& program, const Target& target) {
  // These blocks have nothing to add up at their end, and short ones share the work more evenly.
  constexpr Index block_batches = 8;
  launch(stream, store_kernel, program, target,
         program.pixels.size() / (block_batches * block_pixels));
}

void summarise_on_gpu(const Stream& stream, const Program& program, const SummaryRequest& request) {
  stream.clear(std::as_writable_bytes(std::span(request.out, 1)));
  const Index blocks = launch(stream, summary_kernel, program, request);
  launch_kernel(stream, conclusion_kernel, {1, conclusion_threads, 0}, {request, blocks});
}

void measure_spread_on_gpu(const Stream& stream, const Program& program, const Binning& binning,
                           Spread* out) {
  stream.clear(std::as_writable_bytes(std::span(out, 1)));
  launch(stream, spread_kernel, program, {binning, BinFinder(binning), out});
}

}  // namespace halocorr::image::detail
