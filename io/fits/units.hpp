#pragma once

#include "io/formats/header.hpp"

// FITS is read and written without CFITSIO. That would add its network libraries to every start,
// and works on one thread of one rank.

namespace halocorr::fits {

inline constexpr Index block_bytes = 2880;
inline constexpr Index card_bytes = 80;

using Cards = std::vector<std::string>;

/// A header and its data.
struct Unit {
  Header header;
  Cards cards;  ///< As they are stored, without END.
  Range data;
  SampleType type;
  std::vector<Index> shape;  ///< Slowest first.

  [[nodiscard]] bool is_image() const {
    return shape.size() > 1 && !data.empty() &&
           header.word("XTENSION").value_or("image") == "image";
  }
};

Unit read_unit(const File& file, Index offset);

/// The image that is `NAME`, `NAME,VERSION` or a number; or if `wanted` is empty, the first.
Unit find_image(const File& file, const std::string& wanted);

}  // namespace halocorr::fits
