#pragma once

#include <array>

#include "io/records/record_file.hpp"
#include "src/cli/arguments.hpp"

// The options that `correlate` and `simulate record` have in common.

namespace halocorr::cli {

std::optional<CaptureLayout> read_capture_layout(const Arguments& arguments);
std::optional<std::array<Index, 2>> read_clip_levels(const Arguments& arguments);

}  // namespace halocorr::cli
