#include <fftw3.h>

#include "kernels/fft/fft.hpp"
#include "runtime/error.hpp"

namespace halocorr {
namespace {

class FftwPlan final : public Fft {
 public:
  FftwPlan(Transform transform, int length, int batch)
      : real_(transform == Transform::real_forward) {
    // Only their alignment matters: FFTW_ESTIMATE does not touch them. Measuring would choose
    // different plans from run to run, and so give different bits.
    const Buffer first(Memory::host, Index{length} * batch * Index{sizeof(Complex128)});
    const Buffer second(Memory::host, first.size());
    auto* const out = reinterpret_cast<fftw_complex*>(first.data());
    plan_ = Plan(
        real_ ? fftw_plan_many_dft_r2c(1, &length, batch, reinterpret_cast<double*>(second.data()),
                                       nullptr, 1, length, out, nullptr, 1, length / 2 + 1,
                                       FFTW_ESTIMATE)
              : fftw_plan_many_dft(
                    1, &length, batch, out, nullptr, 1, length, out, nullptr, 1, length,
                    transform == Transform::forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE));
    if (!plan_)
      throw RunError("FFTW cannot plan a transform of length " + std::to_string(length) + ".");
  }

  void run(const Stream& /*stream*/, void* in, Complex128* out) const override {
    auto* const bins = reinterpret_cast<fftw_complex*>(out);
    if (real_) {
      fftw_execute_dft_r2c(plan_.get(), static_cast<double*>(in), bins);
    } else {
      fftw_execute_dft(plan_.get(), static_cast<fftw_complex*>(in), bins);
    }
  }

 private:
  using Plan = Handle<fftw_plan, fftw_destroy_plan>;

  bool real_;
  Plan plan_;
};

}  // namespace

std::unique_ptr<Fft> Fft::plan(Device device, Transform transform, Index length, Index batch) {
  if (device == Device::gpu) return plan_fft_on_gpu(transform, length, batch);
  return std::make_unique<FftwPlan>(transform, static_cast<int>(length), static_cast<int>(batch));
}

}  // namespace halocorr
