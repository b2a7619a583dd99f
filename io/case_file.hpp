#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/view.hpp"

namespace halocorr {

/// A picture or an object of a case file.
struct Square {
  Index id = 0;
  Index side = 0;
  std::vector<std::int32_t> samples;

  [[nodiscard]] RasterView view() const {
    return {reinterpret_cast<const std::byte*>(samples.data()), {side, side}, {SampleType::int32}};
  }
};

struct CaseFile {
  double threshold = 0;
  std::vector<Square> pictures;
  std::vector<Square> objects;
};

/// Numbers in any layout of lines: the threshold; the count of pictures; for each its id, its side
/// N and N * N integers; then the objects in the same way. Errors name the line.
CaseFile read_case_file(const std::string& path);

}  // namespace halocorr
