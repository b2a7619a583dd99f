#pragma once

#include <cstdint>
#include <memory>

#include "runtime/stream.hpp"

namespace halocorr {

struct alignas(16) Complex128 {
  double re;
  double im;
};

enum class Transform : std::uint8_t {
  real_forward,  ///< From `length` doubles to `length / 2 + 1` complex bins, in another array.
  forward,       ///< Complex, in place.
  inverse,       ///< Complex, in place, and not divided by the length.
};

/// A batch of 1-D Fourier transforms in double precision, by cuFFT or FFTW. The plan depends on its
/// shape alone, so equal inputs at the same place in a batch give equal bits.
class Fft {
 public:
  static std::unique_ptr<Fft> plan(Device device, Transform transform, Index length, Index batch);

  virtual ~Fft() = default;

  /// Any number of threads may call this at once. On the CPU it runs on the calling thread, and the
  /// arrays must be aligned to 64 bytes.
  virtual void run(const Stream& stream, void* in, Complex128* out) const = 0;

  /// The size of the work area that `run` allocates for each stream of a GPU.
  [[nodiscard]] virtual Index work_bytes() const { return 0; }

  /// Like `run`, but uses `work` in place of that area if it is large enough. It is aligned to 256
  /// bytes.
  virtual void run_with(const Stream& stream, void* in, Complex128* out, Bytes /*work*/) const {
    run(stream, in, out);
  }
};

std::unique_ptr<Fft> plan_fft_on_gpu(Transform transform, Index length, Index batch);

}  // namespace halocorr
