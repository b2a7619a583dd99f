#include <fftw3.h>

#include <array>
#include <bit>
#include <mutex>

#include "kernels/fft/float_fft.hpp"
#include "kernels/fft/wisdom.hpp"
#include "runtime/error.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {
namespace {

/// Only FFTW's executing is thread-safe.
std::mutex float_planner_mutex;

void destroy_float_plan(fftwf_plan plan) noexcept {
  const std::lock_guard lock(float_planner_mutex);
  fftwf_destroy_plan(plan);
}

using FloatPlan = Handle<fftwf_plan, destroy_float_plan>;

fftwf_complex* as_fftw(void* values) { return static_cast<fftwf_complex*>(values); }

/// `make` gets two arrays of so many complex values, of which only the alignment matters.
template <typename Make>
FloatPlan plan_float(Index length, const Make& make) {
  const Buffer first(Memory::host, length * Index{sizeof(Complex)});
  const Buffer second(Memory::host, first.size());
  const std::lock_guard lock(float_planner_mutex);
  const WisdomAside<fftwf_export_wisdom_to_string, fftwf_forget_wisdom,
                    fftwf_import_wisdom_from_string>
      aside;
  FloatPlan plan(make(as_fftw(first.data()), as_fftw(second.data())));
  if (!plan)
    throw RunError("FFTW cannot plan a transform of " + std::to_string(length) + " values.");
  return plan;
}

class FftwRows final : public RowsFft {
 public:
  explicit FftwRows(Shape shape)
      : shape_(shape),
        forward_(plan_float(shape.cols,
                            [&](fftwf_complex* in, fftwf_complex* out) {
                              return fftwf_plan_dft_r2c_1d(int(shape.cols), *in, out,
                                                           FFTW_ESTIMATE);
                            })),
        inverse_(plan_float(shape.cols, [&](fftwf_complex* in, fftwf_complex* out) {
          return fftwf_plan_dft_c2r_1d(int(shape.cols), in, *out, FFTW_ESTIMATE);
        })) {}

  [[nodiscard]] Index bin_pitch() const override { return round_up(shape_.cols / 2 + 1, 16); }
  [[nodiscard]] Index work_bytes() const override { return 0; }

  void forward(const Stream& stream, float* rows, Complex* bins, Bytes /*work*/) const override {
    for_each_row(stream, [&](Index row) {
      fftwf_execute_dft_r2c(forward_.get(), rows + row * shape_.cols,
                            as_fftw(bins + row * bin_pitch()));
    });
  }

  void inverse(const Stream& stream, Complex* bins, float* rows, Bytes /*work*/) const override {
    for_each_row(stream, [&](Index row) {
      fftwf_execute_dft_c2r(inverse_.get(), as_fftw(bins + row * bin_pitch()),
                            rows + row * shape_.cols);
    });
  }

 private:
  template <typename Visit>
  void for_each_row(const Stream& stream, const Visit& visit) const {
    const Index together = ceil_div(Index{1} << 16, shape_.cols);
    stream.workers().for_each(ceil_div(shape_.rows, together), [&](Index job) {
      const Range rows = Range{0, shape_.rows}.piece(job, together);
      for (Index row = rows.begin; row < rows.end; ++row) visit(row);
    });
  }

  Shape shape_;
  FloatPlan forward_;
  FloatPlan inverse_;
};

}  // namespace

std::unique_ptr<RowsFft> RowsFft::plan(Device device, Shape shape) {
  if (device == Device::gpu) return plan_rows_fft_on_gpu(shape);
  return std::make_unique<FftwRows>(shape);
}

void transform_patch(int side, bool is_inverse, Complex* in, Complex* out) {
  constexpr int smallest = 16;
  static const auto plans = [] {
    std::array<FloatPlan, 6> all;
    for (int i = 0; i < std::ssize(all); ++i) {
      const int each = smallest << (i / 2);
      all.at(i) = plan_float(Index{each} * each, [&](fftwf_complex* from, fftwf_complex* to) {
        return fftwf_plan_dft_2d(each, each, from, to, i % 2 == 0 ? FFTW_FORWARD : FFTW_BACKWARD,
                                 FFTW_ESTIMATE);
      });
    }
    return all;
  }();
  const int index = 2 * std::countr_zero(unsigned(side / smallest)) + (is_inverse ? 1 : 0);
  fftwf_execute_dft(plans.at(index).get(), as_fftw(in), as_fftw(out));
}

}  // namespace halocorr
