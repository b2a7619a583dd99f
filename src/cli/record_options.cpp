#include "src/cli/record_options.hpp"

#include <cmath>

#include "runtime/option_values.hpp"
#include "runtime/text.hpp"

namespace halocorr::cli {

std::optional<CaptureLayout> read_capture_layout(const Arguments& arguments) {
  const auto text = arguments.text("layout");
  if (!text) return std::nullopt;
  for (const CaptureLayout layout : {CaptureLayout::interleaved, CaptureLayout::planar}) {
    if (lower_case(trim(*text)) == name_of(layout)) return layout;
  }
  refuse_value("layout", *text, "interleaved or planar");
}

std::optional<std::array<Index, 2>> read_clip_levels(const Arguments& arguments) {
  const std::vector<double> levels = arguments.numbers("clip-levels", "LO,HI");
  if (levels.empty()) return std::nullopt;
  for (const double level : levels) {
    if (level != std::round(level) || std::abs(level) > 1e9)
      refuse_value("clip-levels", arguments.text("clip-levels").value_or(""),
                   "two whole counts, such as -2048,2047");
  }
  return std::array{static_cast<Index>(levels[0]), static_cast<Index>(levels[1])};
}

}  // namespace halocorr::cli
