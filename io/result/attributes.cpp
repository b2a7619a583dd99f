#include "io/result/attributes.hpp"

#include "runtime/text.hpp"

namespace halocorr {
namespace {

template <typename T>
void add_numbers_of(const T& value, std::vector<double>& numbers) {
  if constexpr (std::is_arithmetic_v<T>) {
    numbers.push_back(static_cast<double>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (const auto number = parse_number(value)) numbers.push_back(*number);
  } else {
    for (const auto& item : value) add_numbers_of(item, numbers);
  }
}

}  // namespace

std::vector<double> find_numbers(const Attributes& attributes, std::string_view name) {
  std::vector<double> numbers;
  const auto found = std::ranges::find(attributes, name, &Attributes::value_type::first);
  if (found != attributes.end())
    std::visit([&](const auto& value) { add_numbers_of(value, numbers); }, found->second);
  return numbers;
}

}  // namespace halocorr
