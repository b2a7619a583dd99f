#include <cuda_runtime_api.h>
#include <cufft.h>
#include <fmt/core.h>

#include <map>
#include <mutex>
#include <vector>

#include "kernels/fft/plane_fft.hpp"
#include "runtime/error.hpp"
#include "runtime/shared_library.hpp"

namespace halocorr {
namespace {

struct Cufft {
  SharedLibrary library{fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR), HALOCORR_CUDA_LIBRARIES};
  HALOCORR_LOADED(cufftPlan1d);
  HALOCORR_LOADED(cufftCreate);
  HALOCORR_LOADED(cufftSetAutoAllocation);
  HALOCORR_LOADED(cufftMakePlanMany64);
  HALOCORR_LOADED(cufftSetWorkArea);
  HALOCORR_LOADED(cufftSetStream);
  HALOCORR_LOADED(cufftExecD2Z);
  HALOCORR_LOADED(cufftExecZ2Z);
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

/// For every call of cuFFT, none of which waits for a transform.
std::mutex calling;

void destroy_plan(cufftHandle plan) noexcept { cufft().cufftDestroy(plan); }

void wait_for_gpu() {
  const cudaError_t status = cudaDeviceSynchronize();
  if (status == cudaSuccess) return;
  throw RunError(fmt::format("CUDA failed to finish its work: {}.", cudaGetErrorString(status)));
}

/// cuFFT uploads a plan's tables on the default stream, which ours do not wait for. On a busy GPU a
/// transform could otherwise start before them.
template <typename Call>
void make_plan(const Call& call) {
  wait_for_gpu();
  check_cufft(call(), "plan a transform");
  wait_for_gpu();
}

using Plan = Handle<cufftHandle, destroy_plan, -1>;

int direction_of(Transform transform) {
  return transform == Transform::forward ? CUFFT_FORWARD : CUFFT_INVERSE;
}

class CufftPlans final : public Fft {
 public:
  CufftPlans(Transform transform, int length, int batch)
      : functions_(cufft()), transform_(transform), length_(length), batch_(batch) {}

  void run(const Stream& stream, void* in, Complex128* out) const override {
    const std::lock_guard lock(calling);
    const cufftHandle plan = plan_for(stream);
    auto* const bins = reinterpret_cast<cufftDoubleComplex*>(out);
    check_cufft(transform_ == Transform::real_forward
                    ? functions_.cufftExecD2Z(plan, static_cast<double*>(in), bins)
                    : functions_.cufftExecZ2Z(plan, static_cast<cufftDoubleComplex*>(in), bins,
                                              direction_of(transform_)),
                "start a transform");
  }

 private:
  /// A plan has a work area, so each stream needs its own.
  cufftHandle plan_for(const Stream& stream) const {
    Plan& plan = plans_[stream.native()];
    if (plan) return plan.get();
    cufftHandle created = 0;
    const cufftType type = transform_ == Transform::real_forward ? CUFFT_D2Z : CUFFT_Z2Z;
    make_plan([&] { return functions_.cufftPlan1d(&created, length_, type, batch_); });
    plan = Plan(created);
    check_cufft(functions_.cufftSetStream(created, stream.native()), "choose a stream");
    return created;
  }

  const Cufft& functions_;
  Transform transform_;
  int length_;
  int batch_;
  mutable std::map<CUstream_st*, Plan> plans_;
};

/// One plan serves every stream, since each call brings its own work area.
class CufftPlaneFft final : public PlaneFft {
 public:
  explicit CufftPlaneFft(Shape shape) : functions_(cufft()), size_(shape.count()) {
    std::vector<long long> sides{shape.rows, shape.cols};
    std::erase(sides, 1);
    if (sides.empty()) return;
    const std::lock_guard lock(calling);
    cufftHandle created = 0;
    check_cufft(functions_.cufftCreate(&created), "start a plan");
    plan_ = Plan(created);
    check_cufft(functions_.cufftSetAutoAllocation(created, 0), "start a plan");
    make_plan([&] {
      return functions_.cufftMakePlanMany64(created, static_cast<int>(sides.size()), sides.data(),
                                            nullptr, 1, 0, nullptr, 1, 0, CUFFT_Z2Z, 1, &work_);
    });
  }

  [[nodiscard]] Index work_bytes() const override { return static_cast<Index>(work_); }

  void run(const Stream& stream, Transform transform, std::span<Complex128> planes,
           Bytes work) const override {
    if (!plan_) return;
    const std::lock_guard lock(calling);
    check_cufft(functions_.cufftSetStream(plan_.get(), stream.native()), "choose a stream");
    if (work_ > 0)
      check_cufft(functions_.cufftSetWorkArea(plan_.get(), work.data()), "take a work area");
    for (Index first = 0; first < std::ssize(planes); first += size_) {
      auto* const plane = reinterpret_cast<cufftDoubleComplex*>(&planes[first]);
      check_cufft(functions_.cufftExecZ2Z(plan_.get(), plane, plane, direction_of(transform)),
                  "start a transform");
    }
  }

 private:
  const Cufft& functions_;
  Index size_;
  std::size_t work_ = 0;
  Plan plan_;
};

}  // namespace

std::unique_ptr<PlaneFft> plan_plane_fft_on_gpu(Shape shape) {
  return std::make_unique<CufftPlaneFft>(shape);
}

std::unique_ptr<Fft> plan_fft_on_gpu(Transform transform, Index length, Index batch) {
  return std::make_unique<CufftPlans>(transform, static_cast<int>(length), static_cast<int>(batch));
}

}  // namespace halocorr
