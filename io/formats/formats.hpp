#pragma once

#include "io/files/file.hpp"
#include "io/open_raster.hpp"

namespace halocorr {

/// What each format is shown of a raster.
struct Candidate {
  RasterName name;
  std::string head;  ///< The file's first bytes.
  SampleKind kind;
  RasterSource source;
};

/// Sets and returns the band to read, from 0, of a file that has `info.bands`.
Index choose_band(const Candidate& candidate, RasterInfo& info);

// Each of these returns null for a file of another format, and throws for a bad one of its own.
// To add a format, write one and list it in open_raster.cpp.

std::unique_ptr<RasterReader> open_npy(const Candidate& candidate);
std::unique_ptr<RasterReader> open_hdf5(const Candidate& candidate);

std::unique_ptr<RasterReader> open_fits(const Candidate& candidate);
std::unique_ptr<RasterReader> open_gamma(const Candidate& candidate);
std::unique_ptr<RasterReader> open_isce(const Candidate& candidate);
std::unique_ptr<RasterReader> open_snap(const Candidate& candidate);
std::unique_ptr<RasterReader> open_dimap(const Candidate& candidate);
std::unique_ptr<RasterReader> open_znap(const Candidate& candidate);
std::unique_ptr<RasterReader> open_gmtsar(const Candidate& candidate);
std::unique_ptr<RasterReader> open_envi(const Candidate& candidate);
std::unique_ptr<RasterReader> open_roi_pac(const Candidate& candidate);
std::unique_ptr<RasterReader> open_vrt(const Candidate& candidate);
std::unique_ptr<RasterReader> open_by_vrt_beside(const Candidate& candidate);

/// TIFF, PNG and JPEG, through GDAL. They are known by their first bytes, whatever lies beside
/// them.
std::unique_ptr<RasterReader> open_picture(const Candidate& candidate);

bool starts_as_tiff(std::string_view head);

/// Null if GDAL is absent or does not know the format.
std::unique_ptr<RasterReader> try_gdal(const Candidate& candidate);

/// For a file that only GDAL can read. Never null.
std::unique_ptr<RasterReader> open_with_gdal(const Candidate& candidate);

/// Takes whatever the others leave, and offers GDAL what is not of the size that the user gave.
std::unique_ptr<RasterReader> open_headerless(const Candidate& candidate);

/// Warns of the other headers beside the reader's raster that describe it differently.
void check_other_headers(RasterReader& reader);

/// Warns of the options in `source` that the raster's own description overrides.
void check_overridden_options(const RasterSource& source, RasterReader& reader);

}  // namespace halocorr
