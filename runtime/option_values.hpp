// Reads and checks the values of parameters. Each function takes the name of the parameter, such as
// `looks`, and throws an `InputError` that carries this name if the value is wrong.
#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string_view>

#include "runtime/geometry.hpp"

namespace halocorr {

/// Throws an `InputError`: `text` is no value for `option`, which takes `form`.
[[noreturn]] void refuse_value(std::string_view option, std::string_view text,
                               std::string_view form);

/// Throws an `InputError` unless the value of `option` is from `least` to `most`. For an option
/// with several numbers, `part` says which is meant, as in "the radius of ".
void check_range(std::string_view option, double value, double least, double most,
                 std::string_view part = "");

/// The same for a whole number, if it is given.
void check_count(std::string_view option, std::optional<Index> value, Index least, Index most);

/// Reads `ROWSxCOLS`.
Shape parse_shape(std::string_view option, std::string_view text);

/// Reads `ROW,COL`.
std::array<Index, 2> parse_cell(std::string_view option, std::string_view text);

/// Reads `R0:R1,C0:C1`. A start that is left out is 0, and an end that is left out is `open_end`.
Box parse_box(std::string_view option, std::string_view text);
inline constexpr Index open_end = std::numeric_limits<Index>::max();

/// Reads a size such as `64MiB`, `1.5G` or `500MB`. K, M, G and T alone count in 1024s, as they do
/// in Slurm. KB, MB, GB and TB count in 1000s.
Index parse_bytes(std::string_view option, std::string_view text);

/// Reads a time in seconds, from a plain number or from Slurm's `MM:SS`, `HH:MM:SS` and
/// `D-HH:MM:SS`.
double parse_duration(std::string_view option, std::string_view text);

}  // namespace halocorr
