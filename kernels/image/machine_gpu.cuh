#pragma once

#include "kernels/image/machine.hpp"

// The interpreter. A thread keeps eight pixels' accumulators in registers, so a step is decoded
// once for all eight, and its slots in shared memory. The program is a kernel argument.

#ifndef AHEAD
#define AHEAD 1
#endif

namespace halocorr::image::detail {

constexpr int block_threads = 128;
constexpr int thread_pixels = block_pixels / block_threads;

/// A thread's pixels come in runs, each of which is read and written as vectors.
constexpr int run_pixels = 4;

using Values = std::array<double, thread_pixels>;

template <typename T, int Parts>
struct alignas(16) Run {
  std::array<T, run_pixels * Parts> numbers;
};

template <int Count = thread_pixels, typename Body>
__device__ __forceinline__ void unrolled(const Body& body) {
#pragma unroll
  for (int i = 0; i < Count; ++i) body(i);
}

/// The pixels that a block works on at one time.
struct Batch {
  Index start;  ///< Counted from the program's first pixel.
  Index left;   ///< From there to its end.

  /// Of the thread's value `i`, in the batch.
  __device__ static int offset(int i) {
    return (i / run_pixels * block_threads + static_cast<int>(threadIdx.x)) * run_pixels +
           i % run_pixels;
  }
  [[nodiscard]] __device__ bool is_full() const { return left >= block_pixels; }
};

__device__ __forceinline__ double& slot_value(int slot, int i) {
  extern __shared__ double slots[];
  return slots[(slot * thread_pixels + i) * block_threads + threadIdx.x];
}

/// Steps wait for their loads one after another, which leaves too few in flight to keep the memory
/// busy. So the block's next batch is called into the L2 cache meanwhile.
template <int Bytes>
__device__ __forceinline__ void prefetch(const std::byte* batch) {
#if __CUDA_ARCH__ >= 900 && !defined(PLAIN_PREFETCH)
  if (threadIdx.x == 0)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(batch), "n"(Bytes));
#else
  unrolled<Bytes / 32 / block_threads>([&](int i) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(batch + (i * block_threads + threadIdx.x) * 32));
  });
#endif
}

template <typename T, int Parts>
__device__ __forceinline__ void load_runs(const std::byte* data, Batch batch, int part,
                                          Values& to) {
  constexpr int size = Parts * sizeof(T);
  data += batch.start * size;
  const Index ahead = Index{gridDim.x} * block_pixels * AHEAD;
  if (AHEAD > 0 && ahead + block_pixels <= batch.left)
    prefetch<block_pixels * size>(data + ahead * size);
  unrolled<thread_pixels / run_pixels>([&](int r) {
    Run<T, Parts> run;
    const auto* const from =
        reinterpret_cast<const int4*>(data + Batch::offset(r * run_pixels) * size);
    unrolled<sizeof run / 16>([&](int i) { reinterpret_cast<int4*>(&run)[i] = __ldg(from + i); });
    unrolled<run_pixels>([&](int i) {
      to[r * run_pixels + i] =
          part == 0 ? run.numbers[Parts * i] : run.numbers[Parts * i + Parts - 1];
    });
  });
}

__device__ __forceinline__ void load(const Source& source, Step step, Batch batch, Values& to) {
  if (source.direct && step.neighbour == 0 && batch.is_full()) {
    if (source.type == SampleType::float32) return load_runs<float, 1>(source.data, batch, 0, to);
    if (source.type == SampleType::float64) return load_runs<double, 1>(source.data, batch, 0, to);
    if (source.type == SampleType::complex64)
      return load_runs<float, 2>(source.data, batch, step.part, to);
    if (source.type == SampleType::complex128)
      return load_runs<double, 2>(source.data, batch, step.part, to);
  }
  unrolled([&](int i) {
    to[i] = load_part(source, batch.start + Batch::offset(i) + step.neighbour, step.part);
  });
}

__device__ __forceinline__ void step_alone(Step step, Values& values) {
  if (step.op == Op::save) {
    unrolled([&](int i) { slot_value(step.index, i) = values[i]; });
  } else {
    visit_unary(step.op, [&](auto of) { unrolled([&](int i) { values[i] = of(values[i]); }); });
  }
}

__device__ __forceinline__ double scalar_of(const Program& program, Step step) {
  const ScalarOperand place = program.scalars[step.index];
  return step.from == From::constant ? place.constant : __ldg(place.cell);
}

__device__ __forceinline__ void fetch(const Program& program, Step step, Batch batch, Values& to) {
  if (step.from == From::source) return load(program.sources[step.index], step, batch, to);
  if (step.from == From::slot) return unrolled([&](int i) { to[i] = slot_value(step.index, i); });
  const double scalar = scalar_of(program, step);
  unrolled([&](int i) { to[i] = scalar; });
}

/// Every case changes the accumulators where they are. One that moved them, to swap operands, would
/// make the compiler copy them at each step.
__device__ __forceinline__ void take_step(const Program& program, Step step, Batch batch,
                                          Values& values) {
  if (!has_operand(step.op)) return step_alone(step, values);
  if (is_brief(step.op) && step.from <= From::cell && step.swapped == 0) {
    const double scalar = scalar_of(program, step);
    return visit_brief(
        step.op, [&](auto of) { unrolled([&](int i) { values[i] = of(values[i], scalar); }); });
  }
  Values operand;
  fetch(program, step, batch, operand);
  const auto combine = [&](auto of) {
    if (step.swapped == 0)
      return unrolled([&](int i) { values[i] = of(i, values[i], operand[i]); });
    unrolled([&](int i) { values[i] = of(i, operand[i], values[i]); });
  };
  if (step.op == Op::select) {
    combine([&](int i, double a, double b) { return select(slot_value(step.condition, i), a, b); });
  } else {
    visit_binary(step.op,
                 [&](auto of) { combine([&](int, double a, double b) { return of(a, b); }); });
  }
}

/// Calls `take` with each of the block's batches and the thread's results, which are NaN past the
/// last pixel.
template <typename Take>
__device__ __forceinline__ void run_program(const Program& program, const Take& take) {
  const Index count = program.pixels.size();
  for (Index start = blockIdx.x * block_pixels; start < count; start += gridDim.x * block_pixels) {
    const Batch batch{start, count - start};
    Values values;
    for (int at = 0; at < program.length;) {
      // A run of steps starts afresh, from an operand or the pixel's number.
      const Step first = program.steps[at];
      if (first.op == Op::load) {
        fetch(program, first, batch, values);
      } else {
        const auto pixel = static_cast<double>(program.pixels.begin + start + Batch::offset(0));
        unrolled([&](int i) { values[i] = pixel + (Batch::offset(i) - Batch::offset(0)); });
      }
      while (++at < program.length && !starts_afresh(program.steps[at].op))
        take_step(program, program.steps[at], batch, values);
    }
    if (!batch.is_full())
      unrolled([&](int i) { values[i] = Batch::offset(i) < batch.left ? values[i] : no_value; });
    take(batch, values);
  }
}

}  // namespace halocorr::image::detail
