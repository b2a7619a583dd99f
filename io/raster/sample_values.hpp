#pragma once

#include <span>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/sample_type.hpp"

// Stored samples as numbers, for the few readers and writers that must look at them. A complex
// sample is two numbers.

namespace halocorr {

constexpr Index parts_in(SampleType type) { return is_complex(type) ? 2 : 1; }

/// Fills `numbers` from the start of `stored`. No-data is left as it is.
void load_numbers(ConstBytes stored, const Encoding& encoding, std::span<double> numbers);

/// Stores `numbers` little-endian. Integers are clamped, with NaN as 0. Not for float16.
void store_numbers(std::span<const double> numbers, SampleType type, Bytes stored);

/// Copies samples, and makes them little-endian.
void copy_little_endian(ConstBytes stored, const Encoding& encoding, Bytes to);

/// A no-data value that a header gives as one number, as samples of `type` hold it.
NoData no_data_of(double value, SampleType type);

/// The narrowest floating-point type that holds every value of `type`, and NaN.
SampleType type_with_nan(SampleType type);

/// One little-endian sample of NaN, or of 0 for a type of whole numbers.
std::vector<std::byte> void_sample(SampleType type);

/// Whether any of the stored samples is finite, and is not the declared no-data value.
bool has_valid_sample(ConstBytes stored, const Encoding& encoding);

}  // namespace halocorr
