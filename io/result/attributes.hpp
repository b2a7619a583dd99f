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

std::string to_string(const AttributeValue& value);

/// Null if there is none of that name.
inline const AttributeValue* find_value(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attributes::value_type::first);
  return found == attributes.end() ? nullptr : &found->second;
}

/// The value of that name if it is one or several texts, or else none.
inline std::vector<std::string> find_texts(const Attributes& attributes, std::string_view name) {
  const AttributeValue* const value = find_value(attributes, name);
  if (const auto* text = std::get_if<std::string>(value)) return {*text};
  const auto* const texts = std::get_if<std::vector<std::string>>(value);
  return texts != nullptr ? *texts : std::vector<std::string>();
}

/// The value of that name if it is one text, or else empty.
inline std::string find_text(const Attributes& attributes, std::string_view name) {
  const std::vector<std::string> texts = find_texts(attributes, name);
  return texts.size() == 1 ? texts[0] : "";
}

/// The numbers in the value of that name, whether it holds them as such or as text. Empty if there
/// is no such value.
std::vector<double> find_numbers(const Attributes& attributes, std::string_view name);

inline void append(Attributes& attributes, const Attributes& more) {
  attributes.insert(attributes.end(), more.begin(), more.end());
}

}  // namespace halocorr
