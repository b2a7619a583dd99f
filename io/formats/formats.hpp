#pragma once

#include "io/file.hpp"
#include "io/open_raster.hpp"

namespace halocorr {

/// What each format is shown of a raster.
struct Candidate {
  RasterName name;
  std::string head;  ///< The file's first bytes.
  SampleKind kind;
  HeaderlessLayout headerless;
};

// Each of these returns null for a file of another format, and throws for a bad one of its own.
// To add a format, write one and list it in open_raster.cpp.

std::unique_ptr<RasterReader> open_npy(const Candidate& candidate);
std::unique_ptr<RasterReader> open_hdf5(const Candidate& candidate);

/// Takes whatever the others leave.
std::unique_ptr<RasterReader> open_headerless(const Candidate& candidate);

}  // namespace halocorr
