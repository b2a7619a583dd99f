#pragma once

#include "kernels/linking/linking.hpp"
#include "src/stack.hpp"

namespace halocorr {

struct LinkRequest {
  std::vector<SlcSource> images;

  /// One for each image, or empty to use none. If absent, they come from metadata and paths.
  std::optional<std::vector<Date>> dates;

  std::vector<RasterSource> masks;       ///< If headerless: uint8, of the images' shape.
  std::vector<RasterSource> exclusions;  ///< Masks in which zero keeps a sample.
  std::optional<Box> region;
  LinkParameters parameters;
  std::optional<double> wavelength;  ///< In metres, for inputs that state none.
  std::string quicklook;             ///< A PNG file to write, if not empty.
  AreaChoice area;
  bool keep_state = false;  ///< Whether a later run can extend the result.
  std::string extend;       ///< An earlier result that the images add dates to, if not empty.
};

/// `halocorr link`. Collective; call it inside `Communicator::together`.
RunSummary run_link(Communicator& ranks, const LinkRequest& request, const RunOptions& options,
                    Observer& observer);

}  // namespace halocorr
