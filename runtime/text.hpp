#pragma once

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

/// `text` as valid UTF-8, with stray bytes and control characters written as `\xNN`.
std::string printable(std::string_view text);

/// `ROWSxCOLS`.
std::string to_string(Shape shape);

/// `R0:R1,C0:C1`.
std::string to_string(Box box);

/// Such as `1.5MiB`: rounded up, and in a form that `--memory` accepts.
std::string format_bytes(Index bytes);

/// The same for a size that falls short of `needed`, but in bytes where the two would read alike.
std::string format_bytes_below(Index bytes, Index needed);

}  // namespace halocorr
