#include <array>

#include "runtime/cuda_check.cuh"
#include "runtime/current_gpu.hpp"
#include "runtime/gpu.hpp"

namespace halocorr::gpu {
namespace {

/// Compiled for the same architectures as every other kernel, so it loads if they do.
__global__ void probe() {}

}  // namespace

std::string toolkit_version() {
  return std::to_string(CUDART_VERSION / 1000) + "." + std::to_string(CUDART_VERSION % 1000 / 10);
}

Census census() {
  int driver = 0;
  check_cuda(cudaDriverGetVersion(&driver), "find the driver's version");
  if (driver == 0) return {0, "no NVIDIA driver is installed"};
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return {0, cudaGetErrorString(status)};
  return {count, count == 0 ? "no GPU is visible" : ""};
}

std::string bus_id(int ordinal) {
  std::array<char, 32> id{};
  check_cuda(cudaDeviceGetPCIBusId(id.data(), id.size(), ordinal), "locate the GPU");
  return id.data();
}

Description open(int ordinal) {
  select(ordinal);
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, probe),
             "load this build's kernels (see CMAKE_CUDA_ARCHITECTURES)");
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
  return {properties.name, bus_id(ordinal), free_bytes()};
}

int current() {
  int ordinal = 0;
  check_cuda(cudaGetDevice(&ordinal), "find the current GPU");
  return ordinal;
}

Index free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "measure free GPU memory");
  return static_cast<Index>(free);
}

Visit::Visit(int ordinal) {
  if (const int earlier = current(); earlier != ordinal) earlier_ = earlier;
  select(ordinal);
}

Visit::~Visit() {
  if (earlier_ >= 0) cudaSetDevice(earlier_);
}

void select(int ordinal) { check_cuda(cudaSetDevice(ordinal), "select the GPU"); }

std::byte* allocate(Index bytes) {
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes), "allocate GPU memory");
  return static_cast<std::byte*>(memory);
}

void release(std::byte* memory) noexcept { cudaFree(memory); }

void pin(std::byte* memory, Index bytes) {
  check_cuda(cudaHostRegister(memory, bytes, cudaHostRegisterDefault), "page-lock a buffer");
}

void unpin(std::byte* memory) noexcept { cudaHostUnregister(memory); }

CUstream_st* create_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return stream;
}

void destroy_stream(CUstream_st* stream) noexcept {
  // After a failure, queued work may still refer to buffers that are about to be freed.
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
}

void copy(std::byte* to, const std::byte* from, Index bytes, CUstream_st* stream) {
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "start a copy");
}

void clear(std::byte* memory, Index bytes, CUstream_st* stream) {
  check_cuda(cudaMemsetAsync(memory, 0, bytes, stream), "clear memory");
}

bool is_idle(CUstream_st* stream) {
  const cudaError_t status = cudaStreamQuery(stream);
  if (status != cudaErrorNotReady) check_cuda(status, "finish its work");
  return status == cudaSuccess;
}

CUevent_st* create_event() {
  cudaEvent_t event = nullptr;
  // Blocking: a thread that spins on the GPU takes a core from the readers.
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventBlockingSync), "create an event");
  return event;
}

void destroy_event(CUevent_st* event) noexcept { cudaEventDestroy(event); }

void record(CUevent_st* event, CUstream_st* stream) {
  check_cuda(cudaEventRecord(event, stream), "record an event");
}

void wait_for(CUevent_st* event) { check_cuda(cudaEventSynchronize(event), "finish its work"); }

double seconds_between(CUevent_st* start, CUevent_st* stop) {
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, start, stop), "time its work");
  return milliseconds * 1e-3;
}

}  // namespace halocorr::gpu
