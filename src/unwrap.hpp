#pragma once

#include "io/open_raster.hpp"
#include "src/run.hpp"

namespace halocorr {

struct UnwrapRequest {
  /// A result of `coherence`, `stack`, `filter` or `link`; or a raster, complex or of radians.
  RasterSource input;

  /// In place of the result's own. If headerless: float32, of the input's shape.
  std::optional<RasterSource> coherence;

  /// For a result of `link`: a rule or a file, as for `--pairs`. The default is `sequential:3`.
  std::optional<std::string> pairs;
  std::optional<double> max_days;

  std::optional<double> looks;           ///< In each cell. The default is that of the input.
  std::vector<RasterSource> masks;       ///< If headerless: uint8, of the input's shape.
  std::vector<RasterSource> exclusions;  ///< Masks in which zero keeps a cell.
  std::optional<double> wavelength;      ///< In metres, for an input that states none.
  std::string quicklook;                 ///< A PNG file to write, if not empty.
  std::string extend;  ///< An earlier result whose unchanged pairs are copied, if not empty.
};

/// `halocorr unwrap`. Collective; call it inside `Communicator::together`.
RunSummary run_unwrap(Communicator& ranks, const UnwrapRequest& request, RunOptions options,
                      Observer& observer);

}  // namespace halocorr
