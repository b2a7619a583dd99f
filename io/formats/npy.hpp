#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/files/file.hpp"
#include "runtime/sample_type.hpp"

namespace halocorr {

/// The dictionary at the start of a NumPy .npy file.
struct NpyHeader {
  Encoding encoding;
  bool fortran_order = false;
  std::vector<Index> shape;
};

/// Parses the dictionary's text. Errors name the file `name`.
NpyHeader parse_npy_header(std::string_view text, const std::string& name);

struct NpyFile {
  NpyHeader header;
  Index offset = 0;  ///< Of the samples.
};

/// Absent for a file of another format.
std::optional<NpyFile> read_npy_header(const File& file);

/// All that comes before the samples of a little-endian array in C order. With `planes`, it has
/// three dimensions.
std::string npy_preamble(Shape shape, SampleType type, std::optional<Index> planes = {});

}  // namespace halocorr
