#include <fftw3.h>

#include <limits>
#include <mutex>

#include "kernels/fft/plane_fft.hpp"
#include "kernels/fft/wisdom.hpp"
#include "runtime/error.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {
namespace {

/// Only FFTW's executing is thread-safe.
std::mutex planner_mutex;

void destroy_plan(fftw_plan plan) noexcept {
  const std::lock_guard lock(planner_mutex);
  fftw_destroy_plan(plan);
}

class FftwPlan final : public Fft {
 public:
  FftwPlan(Transform transform, int length, int batch)
      : real_(transform == Transform::real_forward) {
    // Only their alignment matters: FFTW_ESTIMATE does not touch them. Measuring would choose
    // different plans from run to run, and so give different bits.
    const Buffer first(Memory::host, Index{length} * batch * Index{sizeof(Complex128)});
    const Buffer second(Memory::host, first.size());
    auto* const out = reinterpret_cast<fftw_complex*>(first.data());
    const std::lock_guard lock(planner_mutex);
    const WisdomAside<fftw_export_wisdom_to_string, fftw_forget_wisdom,
                      fftw_import_wisdom_from_string>
        aside;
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
  using Plan = Handle<fftw_plan, destroy_plan>;

  bool real_;
  Plan plan_;
};

/// The transforms along one axis of planes. Lines are copied out a few at a time, so that threads
/// share the work in pieces that do not depend on their number.
class AxisFft {
 public:
  /// Samples of a line are `stride` apart, and lines `spacing` apart.
  AxisFft(Index length, Index stride, Index lines, Index spacing)
      : length_(length),
        stride_(stride),
        lines_(lines),
        spacing_(spacing),
        together_(stride == 1 ? 1 : std::min<Index>(lines, 8)),
        forward_(Transform::forward, static_cast<int>(length), static_cast<int>(together_)),
        inverse_(Transform::inverse, static_cast<int>(length), static_cast<int>(together_)) {}

  /// For one thread.
  [[nodiscard]] Index work_bytes() const {
    return round_up(together_ * length_ * Index{sizeof(Complex128)}, 256);
  }

  void run(const Stream& stream, Transform transform, std::span<Complex128> planes,
           Bytes work) const {
    const Index in_plane = ceil_div(lines_, together_);
    const Index groups = std::ssize(planes) / (length_ * lines_) * in_plane;
    const Index jobs = std::min<Index>(stream.workers().size(), std::ssize(work) / work_bytes());
    stream.workers().for_each(jobs, [&](Index job) {
      auto* const copy = reinterpret_cast<Complex128*>(&work[job * work_bytes()]);
      for (Index group = groups * job / jobs; group < groups * (job + 1) / jobs; ++group) {
        const Range lines = Range{0, lines_}.piece(group % in_plane, together_);
        Complex128* const first =
            &planes[group / in_plane * length_ * lines_ + lines.begin * spacing_];
        const auto for_each_sample = [&](const auto& visit) {
          for (Index i = 0; i < length_; ++i) {
            for (Index line = 0; line < lines.size(); ++line)
              visit(first[i * stride_ + line * spacing_], copy[line * length_ + i]);
          }
        };
        for_each_sample([](const Complex128& sample, Complex128& copied) { copied = sample; });
        std::fill(copy + lines.size() * length_, copy + together_ * length_, Complex128{});
        (transform == Transform::forward ? forward_ : inverse_).run(stream, copy, copy);
        for_each_sample([](Complex128& sample, const Complex128& copied) { sample = copied; });
      }
    });
  }

 private:
  Index length_;
  Index stride_;
  Index lines_;
  Index spacing_;
  Index together_;
  FftwPlan forward_;
  FftwPlan inverse_;
};

class FftwPlaneFft final : public PlaneFft {
 public:
  explicit FftwPlaneFft(Shape shape)
      : shape_(shape),
        rows_(shape.cols, 1, shape.rows, shape.cols),
        cols_(shape.rows, shape.cols, shape.cols, 1) {}

  /// Room for up to 64 threads, as far as that takes no more than a plane does.
  [[nodiscard]] Index work_bytes() const override {
    const Index one = std::max(rows_.work_bytes(), cols_.work_bytes());
    return one * std::clamp<Index>(shape_.count() * Index{sizeof(Complex128)} / one, 1, 64);
  }

  void run(const Stream& stream, Transform transform, std::span<Complex128> planes,
           Bytes work) const override {
    rows_.run(stream, transform, planes, work);
    cols_.run(stream, transform, planes, work);
  }

 private:
  Shape shape_;
  AxisFft rows_;
  AxisFft cols_;
};

}  // namespace

std::unique_ptr<PlaneFft> PlaneFft::plan(Device device, Shape shape) {
  // A plan is made before memory is checked, and FFTW aborts where it runs out.
  if (std::max(shape.rows, shape.cols) > Index{1} << 24)
    throw InputError("a plane is too long to transform. Its sides can be up to 2^24.");
  if (device == Device::gpu) return plan_plane_fft_on_gpu(shape);
  return std::make_unique<FftwPlaneFft>(shape);
}

std::unique_ptr<Fft> Fft::plan(Device device, Transform transform, Index length, Index batch) {
  if (device == Device::gpu) return plan_fft_on_gpu(transform, length, batch);
  return std::make_unique<FftwPlan>(transform, static_cast<int>(length), static_cast<int>(batch));
}

}  // namespace halocorr
