#include "io/sample_values.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace halocorr {
namespace {

template <typename Visitor>
void visit_part(SampleType type, const Visitor& visit) {
  switch (part_of(type)) {
    case SampleType::uint8:
      return visit(std::uint8_t{});
    case SampleType::int8:
      return visit(std::int8_t{});
    case SampleType::uint16:
      return visit(std::uint16_t{});
    case SampleType::int16:
      return visit(std::int16_t{});
    case SampleType::uint32:
      return visit(std::uint32_t{});
    case SampleType::int32:
      return visit(std::int32_t{});
    case SampleType::uint64:
      return visit(std::uint64_t{});
    case SampleType::int64:
      return visit(std::int64_t{});
    case SampleType::float32:
      return visit(float{});
    case SampleType::float64:
      return visit(double{});
    default:
      throw std::invalid_argument("C++ has no type for float16");
  }
}

double half_value(double stored) {
  const auto bits = static_cast<int>(stored);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double value = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) value = fraction == 0 ? HUGE_VAL : std::nan("");
  return bits >> 15 != 0 ? -value : value;
}

template <typename T>
T load(const std::byte* from, bool big_endian) {
  std::array<std::byte, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), from, sizeof(T));
  if (big_endian) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

template <typename T>
T nearest(double value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::is_integer) {
    if (std::isnan(value)) return 0;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
  }
  return static_cast<T>(value);
}

}  // namespace

void load_numbers(ConstBytes stored, const Encoding& encoding, std::span<double> numbers) {
  const bool half = part_of(encoding.type) == SampleType::float16;
  visit_part(half ? SampleType::uint16 : encoding.type, [&]<typename T>(T /*part*/) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      numbers[i] = static_cast<double>(load<T>(&stored[i * sizeof(T)], encoding.big_endian));
    }
  });
  if (half) std::ranges::transform(numbers, numbers.begin(), half_value);
}

void store_numbers(std::span<const double> numbers, SampleType type, Bytes stored) {
  visit_part(type, [&]<typename T>(T /*part*/) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const T value = nearest<T>(numbers[i]);
      std::memcpy(&stored[i * sizeof(T)], &value, sizeof(T));
    }
  });
}

void copy_little_endian(ConstBytes stored, const Encoding& encoding, Bytes to) {
  std::ranges::copy(stored, to.begin());
  if (!encoding.big_endian) return;
  const std::size_t size = size_of(part_of(encoding.type));
  for (std::size_t i = 0; i < stored.size(); i += size) std::ranges::reverse(to.subspan(i, size));
}

NoData no_data_of(double value, SampleType type) {
  return {true, part_of(type) == SampleType::float32 ? static_cast<float>(value) : value};
}

}  // namespace halocorr
