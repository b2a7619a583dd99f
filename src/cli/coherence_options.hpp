#pragma once

#include "src/cli/common_options.hpp"
#include "src/coherence.hpp"

// The options that the commands on SLC images share.

namespace halocorr::cli {

/// Which samples of the images are used.
struct Area {
  std::vector<RasterSource> masks;
  std::vector<RasterSource> exclusions;
  std::optional<Box> region;
  AreaChoice choice;
};

Options with_map_options(Options own);
AreaChoice read_area_choice(Arguments arguments);

/// The masks and the region, and the options of the map.
Options with_area_options(Options own);

/// `first` is the first image.
Area read_area(const Arguments& arguments, const RasterSource& first);

/// `own`, then the options of `coherence` and `stack`, and the ones of every command.
Options with_coherence_options(Options own);

/// `first` is the first image.
CoherenceOptions read_coherence_options(const Arguments& arguments, const RasterSource& first);

/// A mask or a phase. It has the band, byte order and offset that were given for `image`.
RasterSource companion_of(const RasterSource& image, const std::string& name);

}  // namespace halocorr::cli
