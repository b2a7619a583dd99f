#pragma once

#include <span>
#include <string_view>

#include "kernels/image/expression.hpp"

namespace halocorr::calc {

struct Function {
  std::string_view name;
  std::string_view parameters;  ///< Such as `x, lo, hi`.
  image::Expression (*call)(std::span<const image::Expression> arguments);

  [[nodiscard]] std::size_t arity() const { return 1 + std::ranges::count(parameters, ','); }
};

/// All that an expression can call.
std::span<const Function> functions();

}  // namespace halocorr::calc
