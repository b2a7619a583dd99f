#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/geometry.hpp"

namespace halocorr {

/// The complex types come last.
enum class SampleType : std::uint8_t {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float16,
  float32,
  float64,
  cint16,
  complex32,  ///< Two float16.
  complex64,
  complex128,
};

constexpr bool is_complex(SampleType type) { return type >= SampleType::cint16; }

/// Bytes in one sample.
Index size_of(SampleType type);
std::string_view name_of(SampleType type);

/// The type of that name, in any letter case.
std::optional<SampleType> find_sample_type(std::string_view name);

/// The type of a NumPy kind (`u`, `i`, `f` or `c`) and size in bytes.
std::optional<SampleType> find_sample_type(char kind, Index size);

/// NumPy's letter for the type, or 0 where it has none.
char numpy_kind(SampleType type);

/// The type of a complex type's two parts. A real type is its own.
SampleType part_of(SampleType type);

/// The complex type made of two of `part`.
std::optional<SampleType> complex_of(SampleType part);

/// Whether two fields of a record are named as a real and an imaginary part, in that order.
bool names_complex_parts(std::string_view first, std::string_view second);

/// Every name, for messages.
std::string sample_type_names();

/// A value that a file declares to mean "no measurement". A sample must match both parts.
struct NoData {
  bool declared = false;
  double real = 0;
  double imag = 0;
};

/// How samples are stored. They keep this form until a kernel reads them.
struct Encoding {
  SampleType type = SampleType::complex64;
  bool big_endian = false;
  NoData no_data;
};

}  // namespace halocorr
