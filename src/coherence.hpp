#pragma once

#include <optional>
#include <string>

#include "io/open_raster.hpp"
#include "kernels/coherence/coherence.hpp"
#include "src/area_choice.hpp"
#include "src/run.hpp"

namespace halocorr {

/// An image, and the phase to remove from it.
struct SlcSource {
  RasterSource image;
  std::optional<RasterSource> phase;
  bool is_absent = false;  ///< Then nothing is opened, and the date is void.
};

struct LayerChoice {
  bool coherence = true;
  bool interferogram = false;
  bool amplitude = false;
  bool dispersion = false;  ///< Of a stack.
};

/// What a pair and a stack have in common.
struct CoherenceOptions {
  std::optional<RasterSource> mask;  ///< If headerless: uint8, of the images' shape.
  std::optional<Box> region;
  CoherenceParameters parameters;
  LayerChoice layers;
  std::string quicklook;                 ///< A PNG file to write, if not empty.
  std::vector<RasterSource> more_masks;  ///< A sample must be kept by all of these too.
  std::vector<RasterSource> exclusions;  ///< Masks in which zero keeps a sample.
  AreaChoice area;
};

struct CoherenceRequest {
  RasterSource reference;
  RasterSource secondary;
  std::optional<RasterSource> flatten;  ///< If headerless: float32, of the images' shape.
  CoherenceOptions options;
};

/// `halocorr coherence`. Collective; call it inside `Communicator::together`.
RunSummary run_coherence(Communicator& ranks, const CoherenceRequest& request,
                         const RunOptions& options, Observer& observer);

}  // namespace halocorr
