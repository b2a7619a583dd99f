#pragma once

#include "kernels/image/batch_gpu.cuh"

namespace halocorr::image::detail {

/// Finds the same bins as `Binning`, with one operation for a value that is not next to an edge.
/// That gives a double whose upper half counts the bins, and whose lower half is the place in one.
class BinFinder {
 public:
  explicit BinFinder(const Binning& binning)
      : offset_(first_bin + margin - binning.low * binning.per_width),
        doubtful_(std::fabs(binning.low * binning.per_width) < farthest_bin
                      ? static_cast<unsigned>(2 * margin * 0x1p32)
                      : ~0U) {}

  /// Calls `visit` with the bin of each value. They are finite and scaled.
  template <typename Visit>
  __device__ __forceinline__ void for_each(const Binning& binning, const Values& values,
                                           const Visit& visit) const {
    const int first = __double2hiint(first_bin);
    std::array<int, thread_pixels> upper_halves;
    unsigned nearest = ~0U;
    unrolled([&](int i) {
      const double place = std::fma(values[i], binning.per_width, offset_);
      upper_halves[i] = __double2hiint(place);
      nearest = min(nearest, static_cast<unsigned>(__double2loint(place)));
    });
    if (nearest <= doubtful_) [[unlikely]] {
      unrolled([&](int i) { upper_halves[i] = first + binning.bin(values[i]); });
    }
    unrolled([&](int i) { visit(upper_halves[i] - first); });
  }

 private:
  static constexpr double first_bin = 0x1.8p20;

  /// Up to `farthest_bin` widths from zero, all the rounding of a place and an edge is less than
  /// `margin` of a width.
  static constexpr double farthest_bin = 0x1p28;
  static constexpr double margin = 0x1p-22;

  double offset_;
  unsigned doubtful_;  ///< The greatest lower half that may belong to the other side of an edge.
};

}  // namespace halocorr::image::detail
