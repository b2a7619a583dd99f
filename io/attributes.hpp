#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/geometry.hpp"

namespace halocorr {

using AttributeValue = std::variant<std::string, Index, double, std::vector<std::string>,
                                    std::vector<Index>, std::vector<double>>;

/// Named values, in the order in which they are shown.
using Attributes = std::vector<std::pair<std::string, AttributeValue>>;

inline void append(Attributes& attributes, const Attributes& more) {
  attributes.insert(attributes.end(), more.begin(), more.end());
}

}  // namespace halocorr
