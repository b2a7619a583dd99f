#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/geometry.hpp"

namespace halocorr {

// These two change ASCII letters only.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

std::string_view trim(std::string_view text);

/// The trimmed pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// A whole number from 0 up that makes up all of `text`, apart from white space.
std::optional<Index> parse_count(std::string_view text);

/// A finite number that makes up all of `text`, apart from white space.
std::optional<double> parse_number(std::string_view text);

/// Throws an `InputError`: `text` is no value for `option`, which takes `form`.
[[noreturn]] void refuse_value(std::string_view option, std::string_view text,
                               std::string_view form);

/// Throws an `InputError` unless the value of `option` is from `least` to `most`.
void check_range(std::string_view option, double value, double least, double most);

// The next four refuse what they cannot read in that way.

/// `ROWSxCOLS`.
Shape parse_shape(std::string_view option, std::string_view text);

/// `R0:R1,C0:C1`. A start that is left out is 0, and an end `open_end`.
Box parse_box(std::string_view option, std::string_view text);
inline constexpr Index open_end = std::numeric_limits<Index>::max();

/// A number and a unit, such as `64MiB`, `1.5G` or `500MB`. K, M, G and T alone count in 1024s,
/// as they do in Slurm; KB, MB, GB and TB in 1000s.
Index parse_bytes(std::string_view option, std::string_view text);

/// In seconds, from those or from Slurm's `MM:SS`, `HH:MM:SS` and `D-HH:MM:SS`.
double parse_duration(std::string_view option, std::string_view text);

/// `text` as valid UTF-8, with stray bytes and control characters written as `\xNN`.
std::string printable(std::string_view text);

/// `ROWSxCOLS`.
std::string to_string(Shape shape);

/// `R0:R1,C0:C1`.
std::string to_string(Box box);

/// Such as `1.5MiB`: rounded up, and in a form that `--memory` accepts.
std::string format_bytes(Index bytes);

}  // namespace halocorr
