#pragma once

#include "io/fits/units.hpp"
#include "io/result/attributes.hpp"
#include "src/deconvolve/deconvolve.hpp"

namespace halocorr {

inline constexpr Index max_planes = 1'000'000;

/// `count` evenly spaced values, if `text` is `FIRST:LAST`.
std::optional<std::vector<double>> parse_wavelength_range(const std::string& text, Index count);

/// A cube of three or four dimensions, with its wavelengths.
struct CubeInput {
  std::unique_ptr<RasterReader> reader;  ///< Of all planes, one below another.
  std::vector<std::string> files;
  bool has_exposures = false;
  bool wavelength_is_slowest = false;  ///< Of four dimensions.
  Index exposures = 1;
  std::vector<double> wavelengths;
  std::string wavelength_unit;
  std::vector<std::uint8_t> mask;  ///< Empty, or 0 for each pixel of a plane that is excluded.
  Attributes mask_attributes;
  fits::Cards cards;  ///< For a FITS result.

  /// Where a plane starts among the rows of the cube, or of a result of its shape.
  [[nodiscard]] Index first_row(Index exposure, Index plane) const {
    const Index index = wavelength_is_slowest ? plane * exposures + exposure
                                              : exposure * std::ssize(wavelengths) + plane;
    return index * reader->info().plane_shape().rows;
  }
};

CubeInput open_cube(const DeconvolveRequest& request, Observer& observer);

/// Reads the mask of the cube's planes into `cube`.
void add_mask(CubeInput& cube, RasterSource source, Observer& observer);

}  // namespace halocorr
