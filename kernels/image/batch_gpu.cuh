#pragma once

#include <cuda_pipeline.h>

#include "kernels/image/machine.hpp"

// A block's pixels, and its shared memory: the slots, then two buffers of samples. Steps would wait
// for their loads one after another, so the next batch is copied into one buffer while the program
// reads the other.

namespace halocorr::image::detail {

constexpr int block_threads = 64;
constexpr int thread_pixels = block_pixels / block_threads;
constexpr int warp_pixels = 32 * thread_pixels;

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

__device__ __forceinline__ std::byte* shared_memory() {
  extern __shared__ int4 memory[];
  return reinterpret_cast<std::byte*>(memory);
}

__device__ __forceinline__ double& slot_value(int slot, int i) {
  return reinterpret_cast<double*>(
      shared_memory())[(slot * thread_pixels + i) * block_threads + threadIdx.x];
}

/// The pixels that a block works on at one time. Each warp has a stretch of its own.
struct Batch {
  Index start;  ///< Counted from the program's first pixel.
  Index left;   ///< From there to its end.
  int buffer;   ///< Where its samples are in shared memory, if it is full.

  /// Of the thread's value `i`, in the batch.
  __device__ static int offset(int i) {
    const auto own =
        static_cast<int>(threadIdx.x / 32 * warp_pixels + threadIdx.x % 32 * run_pixels);
    return own + i / run_pixels * 32 * run_pixels + i % run_pixels;
  }

  [[nodiscard]] __device__ bool is_full() const { return left >= block_pixels; }

  [[nodiscard]] __device__ std::byte* samples(const Source& source) const {
    return shared_memory() + buffer + source.buffered_at * int{block_pixels};
  }

  /// Starts to copy the warp's samples of each buffered source.
  __device__ __forceinline__ void request(const Program& program) const {
    for (int s = 0; is_full() && s < program.buffered_sources; ++s) {
      const Source& source = program.sources[s];
      const int size = source.buffered_bytes;
      const int own =
          static_cast<int>(threadIdx.x / 32 * warp_pixels * size + threadIdx.x % 32 * 16);
      std::byte* to = samples(source) + own;
      const std::byte* from = source.data + start * size + own;
#pragma unroll 1
      for (int done = 0; done < size; done += 4, to += 4 * warp_pixels, from += 4 * warp_pixels) {
        unrolled<thread_pixels / 4>(
            [&](int i) { __pipeline_memcpy_async(to + i * 512, from + i * 512, 16); });
      }
    }
    __pipeline_commit();
  }

  template <typename T, int Parts>
  __device__ __forceinline__ void load_runs(const Source& source, int part, Values& to) const {
    const std::byte* const own = samples(source) + offset(0) * Parts * sizeof(T);
    unrolled<thread_pixels / run_pixels>([&](int r) {
      const auto run = reinterpret_cast<const Run<T, Parts>*>(own)[32 * r];
      unrolled<run_pixels>([&](int i) {
        to[r * run_pixels + i] =
            part == 0 ? run.numbers[Parts * i] : run.numbers[Parts * i + Parts - 1];
      });
    });
  }

  __device__ __forceinline__ void load(const Source& source, Step step, Values& to) const {
    if (source.buffered_bytes == 0 || step.neighbour != 0 || !is_full()) {
      return unrolled(
          [&](int i) { to[i] = load_part(source, start + offset(i) + step.neighbour, step.part); });
    }
    if (source.type == SampleType::float32) return load_runs<float, 1>(source, 0, to);
    if (source.type == SampleType::float64) return load_runs<double, 1>(source, 0, to);
    if (source.type == SampleType::complex64) return load_runs<float, 2>(source, step.part, to);
    load_runs<double, 2>(source, step.part, to);
  }
};

/// Chooses the sources that `Batch` buffers, as far as `most_bytes` of shared memory allow, and
/// returns how much a block then needs.
inline int plan_shared_memory(Program& program, int most_bytes) {
  const auto bytes_with = [&](Index buffered) {
    return static_cast<int>(block_pixels * (program.slots * Index{sizeof(double)} + 2 * buffered));
  };
  constexpr std::array vector_types{SampleType::float32, SampleType::float64, SampleType::complex64,
                                    SampleType::complex128};
  for (int s = 0; s < max_sources; ++s) {
    Source& source = program.sources[s];
    const bool is_plain = source.count == program.pixels.size() && !source.big_endian &&
                          reinterpret_cast<std::uintptr_t>(source.data) % 16 == 0 &&
                          std::ranges::count(vector_types, source.type) > 0;
    if (!is_plain || bytes_with(program.buffered_bytes + size_of(source.type)) > most_bytes)
      continue;
    source.buffered_at = static_cast<std::uint8_t>(program.buffered_bytes);
    source.buffered_bytes = static_cast<std::uint8_t>(size_of(source.type));
    program.buffered_bytes += source.buffered_bytes;
    program.buffered_sources = s + 1;
  }
  return bytes_with(program.buffered_bytes);
}

/// Calls `visit` with each of the block's batches, once its samples have arrived.
template <typename Visit>
__device__ __forceinline__ void for_each_batch(const Program& program, const Visit& visit) {
  const int first_buffer = program.slots * int{block_pixels * sizeof(double)};
  const int both_buffers = 2 * first_buffer + program.buffered_bytes * int{block_pixels};
  const Index stride = gridDim.x * block_pixels;
  const Index start = blockIdx.x * block_pixels;
  Batch batch{start, program.pixels.size() - start, first_buffer};
  batch.request(program);
  while (batch.left > 0) {
    const Batch next{batch.start + stride, batch.left - stride, both_buffers - batch.buffer};
    __syncwarp();
    next.request(program);
    __pipeline_wait_prior(1);
    __syncwarp();
    visit(batch);
    batch = next;
  }
}

}  // namespace halocorr::image::detail
