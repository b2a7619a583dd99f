#pragma once

#include <array>

#include "io/open_raster.hpp"
#include "kernels/deconvolution/deconvolution.hpp"
#include "src/run.hpp"

namespace halocorr {

struct DeconvolveRequest {
  RasterSource cube;
  std::string wavelengths;               ///< `FIRST:LAST`, a text file, or empty for the header's.
  std::optional<Index> wavelength_axis;  ///< Of a 4-D cube: 0 for the slowest, or 1.
  std::optional<std::array<double, 2>> centre;
  Index order = 2;
  Basis basis = Basis::inverse_wavelength;
  std::optional<Disc> protect;
  bool model = false;
  std::string quicklook;
  std::vector<Disc> also_protect;    ///< Further companions.
  std::optional<RasterSource> mask;  ///< Of a plane's shape. Zero or NaN excludes a pixel.
  bool normalize_flux = false;
  std::optional<Annulus> flux_annulus;  ///< If absent, `usual_annulus`.
  std::optional<Index> edge;            ///< If absent, `usual_edge`.
};

/// `halocorr deconvolve`. Collective; call it inside `Communicator::together`.
RunSummary run_deconvolve(Communicator& ranks, const DeconvolveRequest& request,
                          const RunOptions& options, Observer& observer);

}  // namespace halocorr
