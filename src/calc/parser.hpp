#pragma once

#include <map>
#include <optional>
#include <string>

#include "kernels/image/expression.hpp"

namespace halocorr::calc {

/// How deep parentheses, calls and signs can nest.
inline constexpr int max_nesting = 200;

/// What the names in an expression stand for.
struct Names {
  std::map<std::string, image::Expression, std::less<>> inputs;
  std::optional<image::Expression> grid;  ///< Whose pixels `row` and `col` count.
};

/// Throws an `InputError` that points at the place of the first mistake.
image::Expression parse_expression(std::string_view text, const Names& names);

/// Throws an `InputError` unless an input can have this name.
void check_input_name(const std::string& name);

}  // namespace halocorr::calc
