#include <cufft.h>
#include <fmt/core.h>

#include <map>
#include <mutex>

#include "kernels/fft/fft.hpp"
#include "runtime/error.hpp"
#include "runtime/shared_library.hpp"

namespace halocorr {
namespace {

struct Cufft {
  SharedLibrary library{fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR), HALOCORR_CUDA_LIBRARIES};
  HALOCORR_LOADED(cufftPlan1d);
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

void destroy_plan(cufftHandle plan) noexcept { cufft().cufftDestroy(plan); }

class CufftPlans final : public Fft {
 public:
  CufftPlans(Transform transform, int length, int batch)
      : functions_(cufft()), transform_(transform), length_(length), batch_(batch) {}

  void run(const Stream& stream, void* in, Complex128* out) const override {
    const cufftHandle plan = plan_for(stream);
    auto* const bins = reinterpret_cast<cufftDoubleComplex*>(out);
    check_cufft(transform_ == Transform::real_forward
                    ? functions_.cufftExecD2Z(plan, static_cast<double*>(in), bins)
                    : functions_.cufftExecZ2Z(
                          plan, static_cast<cufftDoubleComplex*>(in), bins,
                          transform_ == Transform::forward ? CUFFT_FORWARD : CUFFT_INVERSE),
                "start a transform");
  }

 private:
  using Plan = Handle<cufftHandle, destroy_plan, -1>;

  /// A plan has a work area, so each stream needs its own.
  cufftHandle plan_for(const Stream& stream) const {
    const std::lock_guard lock(mutex_);
    Plan& plan = plans_[stream.native()];
    if (plan) return plan.get();
    cufftHandle created = 0;
    const cufftType type = transform_ == Transform::real_forward ? CUFFT_D2Z : CUFFT_Z2Z;
    check_cufft(functions_.cufftPlan1d(&created, length_, type, batch_), "plan a transform");
    plan = Plan(created);
    check_cufft(functions_.cufftSetStream(created, stream.native()), "choose a stream");
    return created;
  }

  const Cufft& functions_;
  Transform transform_;
  int length_;
  int batch_;
  mutable std::mutex mutex_;
  mutable std::map<CUstream_st*, Plan> plans_;
};

}  // namespace

std::unique_ptr<Fft> plan_fft_on_gpu(Transform transform, Index length, Index batch) {
  return std::make_unique<CufftPlans>(transform, static_cast<int>(length), static_cast<int>(batch));
}

}  // namespace halocorr
