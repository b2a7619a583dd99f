#pragma once

#include <optional>

#include "io/hdf5/library.hpp"
#include "runtime/sample_type.hpp"

namespace halocorr::hdf5 {

/// An HDF5 type as a sample.
struct SampleMatch {
  Encoding encoding;
  Id memory_type;  ///< Gives samples in `encoding` when read with.
  bool as_stored;  ///< Whether the file's bytes are already in `encoding`.
};

/// Absent for anything that is not a number or a pair of numbers named as complex parts.
std::optional<SampleMatch> match_sample_type(const Check& check, hid_t type);

/// Each member of a compound of numbers as `name:type`, with commas. Empty for any other type.
std::string describe_columns(const Check& check, hid_t type);

/// The little-endian type of a sample. Complex samples are a compound `{r, i}`.
Id make_type(const Check& check, SampleType type);

}  // namespace halocorr::hdf5
