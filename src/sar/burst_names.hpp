#pragma once

#include <string>

namespace halocorr {

/// The burst that an image's file is named after, in OPERA's form `T087-185683-IW2`. Empty if there
/// is none.
std::string burst_in_name(const std::string& image);

}  // namespace halocorr
