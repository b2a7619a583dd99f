#pragma once

#include "io/formats/header.hpp"

// An ENVI header's `map info` and `coordinate system string`.

namespace halocorr {

std::optional<Georeferencing> read_map_info(const Header& header);

/// Refuses a sheared grid, which they cannot describe, as that of `name`.
std::string map_info_lines(const Georeferencing& grid, const std::string& name);

}  // namespace halocorr
