#pragma once

#include "kernels/image/graph.hpp"

namespace halocorr::image::detail {

/// A program that has yet to be told its pixels, and where its holders are.
struct Code {
  Program program{};
  std::vector<Term> sources;  ///< The holder of each.
  std::vector<Term> scalars;  ///< The constant, or the read of a cell, of each.
};

/// The program of one real value, or of the two parts of a complex one. A node that is used
/// several times is computed once. Throws an `InputError` if it passes a program's limits.
Code compile(const std::vector<Term>& parts);

}  // namespace halocorr::image::detail
