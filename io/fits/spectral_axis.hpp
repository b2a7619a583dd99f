#pragma once

#include <optional>

#include "io/fits/units.hpp"

namespace halocorr::fits {

/// The axis of wavelength, as FITS numbers it, if the header marks one by its type, its unit or by
/// being the only one past the second that has coordinates, or is not time or polarisation. Refuses
/// one of the first two axes.
std::optional<int> find_spectral_axis(const Unit& unit);

/// The axis's coordinates; none if the header has none. Refuses those that are no wavelengths.
std::vector<double> read_wavelengths(const Unit& unit, int axis);

}  // namespace halocorr::fits
