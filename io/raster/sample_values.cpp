#include "io/raster/sample_values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "runtime/stored_numbers.hpp"

namespace halocorr {
namespace {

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
  visit_real_type(part_of(encoding.type), [&]<typename T>(T /*part*/) {
    for (Index i = 0; i < std::ssize(numbers); ++i)
      numbers[i] = static_cast<double>(load_number<T>(stored.data(), i, encoding.big_endian));
  });
}

void store_numbers(std::span<const double> numbers, SampleType type, Bytes stored) {
  visit_real_type(part_of(type), [&]<typename T>(T /*part*/) {
    if constexpr (std::is_same_v<T, Half>) {
      throw std::invalid_argument("numbers cannot be stored as float16");
    } else {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        const T value = nearest<T>(numbers[i]);
        std::memcpy(&stored[i * sizeof(T)], &value, sizeof(T));
      }
    }
  });
}

void copy_little_endian(ConstBytes stored, const Encoding& encoding, Bytes to) {
  visit_real_type(part_of(encoding.type), [&]<typename T>(T /*part*/) {
    if (!encoding.big_endian) return static_cast<void>(std::ranges::copy(stored, to.begin()));
    for (std::size_t i = 0; i < stored.size(); i += sizeof(T)) {
      BitsOf<T> bits;
      std::memcpy(&bits, &stored[i], sizeof bits);
      bits = swap_bytes(bits);
      std::memcpy(&to[i], &bits, sizeof bits);
    }
  });
}

NoData no_data_of(double value, SampleType type) {
  return {true, part_of(type) == SampleType::float32 ? static_cast<float>(value) : value};
}

SampleType type_with_nan(SampleType type) {
  if (numpy_kind(part_of(type)) == 'f') return type;
  if (is_complex(type)) return SampleType::complex64;
  return size_of(type) <= 2 ? SampleType::float32 : SampleType::float64;
}

std::vector<std::byte> void_sample(SampleType type) {
  std::vector<std::byte> sample(size_of(type));
  if (part_of(type) == SampleType::float16) {
    for (std::size_t i = 1; i < sample.size(); i += 2) sample[i] = std::byte{0x7E};
  } else {
    store_numbers(std::vector(parts_in(type), std::nan("")), type, sample);
  }
  return sample;
}

bool has_valid_sample(ConstBytes stored, const Encoding& encoding) {
  const Index parts = parts_in(encoding.type);
  const NoData& marker = encoding.no_data;
  const bool is_marked = marker.declared && (parts == 1 || marker.real != 0 || marker.imag != 0);
  return visit_real_type(part_of(encoding.type), [&]<typename T>(T /*part*/) {
    const auto number = [&](Index i) {
      return static_cast<double>(load_number<T>(stored.data(), i, encoding.big_endian));
    };
    for (Index i = 0; i < std::ssize(stored) / Index{sizeof(T)}; i += parts) {
      const double real = number(i);
      const double imag = parts == 2 ? number(i + 1) : marker.imag;
      if (is_marked && real == marker.real && imag == marker.imag) continue;
      if (std::isfinite(real) && (parts == 1 || std::isfinite(imag))) return true;
    }
    return false;
  });
}

}  // namespace halocorr
