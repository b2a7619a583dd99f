#include <cuda_runtime_api.h>
#include <cufft.h>
#include <fmt/format.h>

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "kernels/fft/float_fft.hpp"
#include "kernels/fft/plane_fft.hpp"
#include "runtime/error.hpp"
#include "runtime/shared_library.hpp"

namespace halocorr {
namespace {

struct Cufft {
  SharedLibrary library{fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR), HALOCORR_CUDA_LIBRARIES};
  HALOCORR_LOADED(cufftCreate);
  HALOCORR_LOADED(cufftSetAutoAllocation);
  HALOCORR_LOADED(cufftMakePlanMany64);
  HALOCORR_LOADED(cufftSetWorkArea);
  HALOCORR_LOADED(cufftSetStream);
  HALOCORR_LOADED(cufftExecD2Z);
  HALOCORR_LOADED(cufftExecZ2Z);
  HALOCORR_LOADED(cufftExecR2C);
  HALOCORR_LOADED(cufftExecC2R);
  HALOCORR_LOADED(cufftDestroy);
};

const Cufft& cufft() {
  static const Cufft functions;
  return functions;
}

void check_cufft(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  throw RunError(fmt::format("cuFFT failed to {}: error {}.{}", action, static_cast<int>(status),
                             status == CUFFT_ALLOC_FAILED ? " The GPU is out of memory." : ""));
}

void destroy_plan(cufftHandle plan) noexcept { cufft().cufftDestroy(plan); }

/// One plan serves every stream, since each call brings its own work area. So plans are made before
/// any tile is in flight: planning beside running transforms, on a GPU that other processes shared,
/// now and then ended in an illegal memory access.
class Plan {
 public:
  Plan(std::vector<long long> sides, cufftType type, Index batch) {
    const std::lock_guard lock(calling());
    cufftHandle created = 0;
    check_cufft(cufft().cufftCreate(&created), "start a plan");
    handle_ = Handle<cufftHandle, destroy_plan, -1>(created);
    check_cufft(cufft().cufftSetAutoAllocation(created, 0), "start a plan");
    wait_for_gpu();
    check_cufft(cufft().cufftMakePlanMany64(created, static_cast<int>(sides.size()), sides.data(),
                                            nullptr, 1, 0, nullptr, 1, 0, type, batch, &work_),
                "plan a transform");
    // The plan's tables go up on the default stream, which ours do not wait for.
    wait_for_gpu();
  }

  [[nodiscard]] Index work_bytes() const { return static_cast<Index>(work_); }

  /// `execute` is given the plan, and returns cuFFT's status.
  template <typename Execute>
  void start(const Stream& stream, Bytes work, const Execute& execute) const {
    const std::lock_guard lock(calling());
    const cufftHandle plan = handle_.get();
    check_cufft(cufft().cufftSetStream(plan, stream.native()), "choose a stream");
    if (work_ > 0) check_cufft(cufft().cufftSetWorkArea(plan, work.data()), "take a work area");
    check_cufft(execute(plan), "start a transform");
  }

  void run(const Stream& stream, Transform transform, void* in, Complex128* out, Bytes work) const {
    auto* const bins = reinterpret_cast<cufftDoubleComplex*>(out);
    const int direction = transform == Transform::forward ? CUFFT_FORWARD : CUFFT_INVERSE;
    start(stream, work, [&](cufftHandle plan) {
      return transform == Transform::real_forward
                 ? cufft().cufftExecD2Z(plan, static_cast<double*>(in), bins)
                 : cufft().cufftExecZ2Z(plan, static_cast<cufftDoubleComplex*>(in), bins,
                                        direction);
    });
  }

 private:
  static std::mutex& calling() {
    static std::mutex mutex;
    return mutex;
  }

  static void wait_for_gpu() {
    const cudaError_t status = cudaDeviceSynchronize();
    if (status == cudaSuccess) return;
    throw RunError(fmt::format("CUDA failed to finish its work: {}.", cudaGetErrorString(status)));
  }

  Handle<cufftHandle, destroy_plan, -1> handle_;
  std::size_t work_ = 0;
};

class CufftBatch final : public Fft {
 public:
  CufftBatch(Transform transform, Index length, Index batch)
      : transform_(transform),
        plan_({length}, transform == Transform::real_forward ? CUFFT_D2Z : CUFFT_Z2Z, batch) {}

  void run(const Stream& stream, void* in, Complex128* out) const override {
    run_with(stream, in, out, {});
  }

  [[nodiscard]] Index work_bytes() const override { return plan_.work_bytes(); }

  void run_with(const Stream& stream, void* in, Complex128* out, Bytes work) const override {
    plan_.run(stream, transform_, in, out,
              std::ssize(work) >= work_bytes() ? work : work_area(stream));
  }

 private:
  Bytes work_area(const Stream& stream) const {
    const std::lock_guard lock(mutex_);
    return work_.try_emplace(stream.native(), Memory::gpu, plan_.work_bytes())
        .first->second.bytes();
  }

  Transform transform_;
  Plan plan_;
  mutable std::mutex mutex_;
  mutable std::map<CUstream_st*, Buffer> work_;
};

class CufftPlanes final : public PlaneFft {
 public:
  explicit CufftPlanes(Shape shape) : size_(shape.count()) {
    std::vector<long long> sides{shape.rows, shape.cols};
    std::erase(sides, 1);
    if (!sides.empty()) plan_.emplace(sides, CUFFT_Z2Z, 1);
  }

  [[nodiscard]] Index work_bytes() const override { return plan_ ? plan_->work_bytes() : 0; }

  void run(const Stream& stream, Transform transform, std::span<Complex128> planes,
           Bytes work) const override {
    for (Index first = 0; plan_ && first < std::ssize(planes); first += size_)
      plan_->run(stream, transform, &planes[first], &planes[first], work);
  }

 private:
  Index size_;
  std::optional<Plan> plan_;
};

class CufftRows final : public RowsFft {
 public:
  explicit CufftRows(Shape shape)
      : bins_(shape.cols / 2 + 1),
        forward_({shape.cols}, CUFFT_R2C, shape.rows),
        inverse_({shape.cols}, CUFFT_C2R, shape.rows) {}

  [[nodiscard]] Index bin_pitch() const override { return bins_; }

  [[nodiscard]] Index work_bytes() const override {
    return std::max(forward_.work_bytes(), inverse_.work_bytes());
  }

  void forward(const Stream& stream, float* rows, Complex* bins, Bytes work) const override {
    forward_.start(stream, work, [&](cufftHandle plan) {
      return cufft().cufftExecR2C(plan, rows, reinterpret_cast<cufftComplex*>(bins));
    });
  }

  void inverse(const Stream& stream, Complex* bins, float* rows, Bytes work) const override {
    inverse_.start(stream, work, [&](cufftHandle plan) {
      return cufft().cufftExecC2R(plan, reinterpret_cast<cufftComplex*>(bins), rows);
    });
  }

 private:
  Index bins_;
  Plan forward_;
  Plan inverse_;
};

}  // namespace

std::unique_ptr<RowsFft> plan_rows_fft_on_gpu(Shape shape) {
  return std::make_unique<CufftRows>(shape);
}

std::unique_ptr<PlaneFft> plan_plane_fft_on_gpu(Shape shape) {
  return std::make_unique<CufftPlanes>(shape);
}

std::unique_ptr<Fft> plan_fft_on_gpu(Transform transform, Index length, Index batch) {
  return std::make_unique<CufftBatch>(transform, length, batch);
}

}  // namespace halocorr
