#pragma once

#include <cstdint>
#include <memory>

#include "runtime/stream.hpp"
#include "runtime/view.hpp"

// Phase unwrapping of one plane by minimum-cost flow. docs/unwrap.md has the method.

namespace halocorr {

class RowsFft;

inline constexpr Index max_unwrapped_side = Index{1} << 20;

/// Cells of a plane, with the padding that the solver adds.
inline constexpr Index max_unwrapped_cells = Index{1} << 30;

/// Rasters of the plane's shape, in the memory of the stream's device.
struct UnwrapInputs {
  RasterView phase;        ///< A complex interferogram, or radians.
  RasterView coherence;    ///< From 0 to 1. NaN counts as 0.
  double looks = 1;        ///< In each cell of the interferogram.
  RasterView mask;         ///< Optional. Zero or NaN excludes a cell.
  RasterView subtracted;   ///< Optional. Radians to take from a `phase` that is in radians.
  Index linked_dates = 0;  ///< For a temporal coherence, the images that were linked together.
};

/// In the memory of the stream's device. Null ones are left out.
struct UnwrapLayers {
  View2D<float> unwrapped;  ///< Radians; NaN where the input is void or masked.
  View2D<std::uint16_t> component;
  View2D<float> coherence;  ///< The input's, as float32.
};

struct UnwrapFigures {
  Index valid_cells = 0;
  Index labelled_cells = 0;
  Index components = 0;
  Index steps = 0;
  bool converged = true;
};

/// Unwraps planes of one shape. The result depends only on the inputs and the kind of device.
class Unwrapper {
 public:
  /// Throws an `InputError` if the shape is beyond the limits.
  Unwrapper(Device device, Shape shape);

  [[nodiscard]] Index scratch_bytes() const;

  /// It waits for the stream several times, and its last kernel may still be running when it
  /// returns. Several threads may call it at once, each with its own `scratch`. Throws an
  /// `InputError` if the coherence is not from 0 to 1.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the figures are optional.
  UnwrapFigures run(const Stream& stream, const UnwrapInputs& in, const UnwrapLayers& out,
                    Bytes scratch) const;

 private:
  Shape shape_;
  Index width_;
  std::shared_ptr<const RowsFft> transforms_;
};

}  // namespace halocorr
