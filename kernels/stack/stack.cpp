#include "kernels/stack/stack.hpp"

#include <atomic>
#include <stdexcept>

#include "kernels/common/for_each_cell.hpp"
#include "kernels/stack/backends.hpp"

namespace halocorr {
namespace {

template <typename Formula>
void apply_to_pixels(const Stream& stream, const Formula& formula) {
  if (stream.device() == Device::gpu) return stack::apply_on_gpu(stream, formula);
  for_each_cell_on_cpu(stream, formula.out.shape, formula);
}

template <Index Stride>
PlaneTally tally_of(const float* values, Index count) {
  constexpr Index at_once = 512;
  PlaneTally total{};
  for (Index first = 0; first < count; first += at_once) {
    std::uint32_t valid = 0;
    std::uint32_t sum = 0;
    const Index end = std::min(first + at_once, count);
#pragma omp simd reduction(+ : valid, sum)
    for (Index i = first; i < end; ++i) {
      valid += std::isnan(values[i * Stride]) ? 0 : 1;
      sum += stack::tally_steps(values[i * Stride]);
    }
    total = {total.valid + valid, total.sum + sum};
  }
  return total;
}

}  // namespace

void subtract_phases(const Stream& stream, const RasterView& first, const RasterView& second,
                     View2D<double> out) {
  for (const RasterView& phase : {first, second}) {
    if (!phase || (phase.shape == out.shape && !is_complex(phase.encoding.type))) continue;
    throw std::invalid_argument("subtract_phases: the phases must be real and of one shape");
  }
  apply_to_pixels(stream, stack::PhaseDifference{first, second, out});
}

void average_planes(const Stream& stream, const float* planes, Index count, View2D<float> out) {
  apply_to_pixels(stream, stack::PlaneStatistic{planes, count, false, out});
}

void disperse_planes(const Stream& stream, const float* planes, Index count, View2D<float> out) {
  apply_to_pixels(stream, stack::PlaneStatistic{planes, count, true, out});
}

void measure_change(const Stream& stream, const float* planes, Index count,
                    const ChangeLayers& out) {
  const stack::Change formula{planes, count, out};
  if (stream.device() == Device::gpu) return stack::apply_on_gpu(stream, formula);
  for_each_cell_on_cpu(stream, out.before.shape, formula);
}

void tally_planes(const Stream& stream, const TalliedPlanes& planes, PlaneTally* out) {
  stream.clear(std::as_writable_bytes(std::span(out, planes.count)));
  if (planes.count * planes.pixels == 0) return;
  if (stream.device() == Device::gpu) return stack::tally_on_gpu(stream, planes, out);
  constexpr Index job_pixels = 65536;
  const Index jobs = ceil_div(planes.pixels, job_pixels);
  stream.workers().for_each(planes.count * jobs, [&](Index job) {
    const Range pixels = Range{0, planes.pixels}.piece(job % jobs, job_pixels);
    const float* const values =
        planes.values + (job / jobs * planes.pixels + pixels.begin) * planes.stride;
    PlaneTally own{};
    vectorised([&] {
      own = planes.stride == 1 ? tally_of<1>(values, pixels.size())
                               : tally_of<2>(values, pixels.size());
    });
    std::atomic_ref(out[job / jobs].valid) += own.valid;
    std::atomic_ref(out[job / jobs].sum) += own.sum;
  });
}

}  // namespace halocorr
