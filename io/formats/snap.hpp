#pragma once

#include <string>
#include <vector>

// SNAP keeps a complex band as two real ones, i_NAME and q_NAME.

namespace halocorr {

bool names_real_part(const std::string& path);

/// The path of the other part. Throws an `InputError` if that is missing.
std::string imaginary_part_of(const std::string& real_part);

/// The paths of the bands of a `.dim` file. Empty for any other file.
std::vector<std::string> list_dimap_bands(const std::string& path);

/// The same for a `.znap` folder.
std::vector<std::string> list_znap_bands(const std::string& name);

}  // namespace halocorr
