#pragma once

#include "src/cli/common_options.hpp"
#include "src/coherence.hpp"

// The options that `coherence` and `stack` share.

namespace halocorr::cli {

/// `own`, then those options and the ones of every command.
Options with_coherence_options(Options own);

/// `first` is the first image.
CoherenceOptions read_coherence_options(const Arguments& arguments, const RasterSource& first);

/// A mask or a phase. It has the band, byte order and offset that were given for `image`.
RasterSource companion_of(const RasterSource& image, const std::string& name);

}  // namespace halocorr::cli
