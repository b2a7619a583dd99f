#include "kernels/stack/stack.hpp"

#include <stdexcept>

#include "kernels/stack/backends.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {
namespace {

template <typename Formula>
void apply_to_pixels(const Stream& stream, const Formula& formula) {
  const Range pixels{0, formula.out.shape.count()};
  if (pixels.empty()) return;
  if (stream.device() == Device::gpu) return stack::apply_on_gpu(stream, formula);
  constexpr Index job_pixels = 8192;
  stream.workers().for_each(ceil_div(pixels.size(), job_pixels), [&](Index job) {
    const Range piece = pixels.piece(job, job_pixels);
    for (Index pixel = piece.begin; pixel < piece.end; ++pixel) formula(pixel);
  });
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

}  // namespace halocorr
