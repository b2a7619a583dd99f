#pragma once

#include <span>

#include "kernels/fft/fft.hpp"

namespace halocorr {

/// Complex 2-D Fourier transforms in double precision, of planes of any size. A plane's bits depend
/// on nothing but its values and the kind of device.
class PlaneFft {
 public:
  static std::unique_ptr<PlaneFft> plan(Device device, Shape shape);

  virtual ~PlaneFft() = default;

  /// Memory of the device that `run` needs, aligned to 256 bytes.
  [[nodiscard]] virtual Index work_bytes() const = 0;

  /// Transforms whole planes in place, `forward` or `inverse`; the inverse is not divided by their
  /// size. Any number of threads may call this at once, each with a work area of its own.
  virtual void run(const Stream& stream, Transform transform, std::span<Complex128> planes,
                   Bytes work) const = 0;
};

std::unique_ptr<PlaneFft> plan_plane_fft_on_gpu(Shape shape);

}  // namespace halocorr
