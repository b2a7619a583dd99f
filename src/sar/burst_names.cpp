#include "src/sar/burst_names.hpp"

#include <algorithm>
#include <filesystem>

#include "io/open_raster.hpp"
#include "runtime/text.hpp"

namespace halocorr {

std::string burst_in_name(const std::string& image) {
  std::string name =
      upper_case(std::filesystem::path(split_raster_name(image).file).filename().string());
  std::ranges::replace(name, '_', '-');
  const auto found =
      std::ranges::search(name, std::string_view("T000-000000-IW0"), [](char letter, char wanted) {
        return wanted == '0' ? letter >= '0' && letter <= '9' : letter == wanted;
      });
  return {found.begin(), found.end()};
}

}  // namespace halocorr
