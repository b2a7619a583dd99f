#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "runtime/portable.hpp"
#include "runtime/sample_type.hpp"

// Numbers of any stored type and byte order, on the CPU and the GPU alike.

namespace halocorr {

/// The bits of an IEEE float16.
enum class Half : std::uint16_t {};

template <typename T>
using BitsOf = std::conditional_t<
    sizeof(T) == 1, std::uint8_t,
    std::conditional_t<sizeof(T) == 2, std::uint16_t,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <typename To, typename From>
HALOCORR_SHARED To from_bits(From bits) {
  static_assert(sizeof(To) == sizeof(From));
  To value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

HALOCORR_SHARED std::uint8_t swap_bytes(std::uint8_t bits) { return bits; }

HALOCORR_SHARED std::uint16_t swap_bytes(std::uint16_t bits) {
  return static_cast<std::uint16_t>(bits << 8U | bits >> 8U);
}

HALOCORR_SHARED std::uint32_t swap_bytes(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __byte_perm(bits, 0, 0x0123);
#else
  return bits << 24U | (bits & 0xFF00U) << 8U | (bits >> 8U & 0xFF00U) | bits >> 24U;
#endif
}

HALOCORR_SHARED std::uint64_t swap_bytes(std::uint64_t bits) {
  return std::uint64_t{swap_bytes(static_cast<std::uint32_t>(bits))} << 32U |
         swap_bytes(static_cast<std::uint32_t>(bits >> 32U));
}

/// A stored number as one that arithmetic accepts.
template <typename T>
HALOCORR_SHARED T widen(T value) {
  return value;
}

HALOCORR_SHARED float widen(Half value) {
  const auto bits = static_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = (bits & 0x7FFFU) << 13U;
  // Scaling by the difference of the exponent biases also handles subnormal values.
  const auto finite = from_bits<std::uint32_t>(from_bits<float>(magnitude) * 0x1p112F);
  const std::uint32_t special = (bits & 0x7C00U) == 0x7C00U ? 0x7F800000U : 0U;
  return from_bits<float>(finite | special | (bits & 0x8000U) << 16U);
}

/// Number `index` of an array of `T` in the given byte order.
template <typename T>
HALOCORR_SHARED auto load_number(const std::byte* data, Index index, bool big_endian) {
#ifdef __CUDA_ARCH__
  const BitsOf<T> bits = __ldg(reinterpret_cast<const BitsOf<T>*>(data) + index);
#else
  BitsOf<T> bits;
  std::memcpy(&bits, data + index * Index{sizeof bits}, sizeof bits);
#endif
  return widen(from_bits<T>(big_endian ? swap_bytes(bits) : bits));
}

/// Calls `visit` with a value of the type of a complex type's two parts.
template <typename Visitor>
HALOCORR_SHARED auto visit_part_type(SampleType type, const Visitor& visit) {
  switch (type) {
    case SampleType::cint16:
      return visit(std::int16_t{});
    case SampleType::complex32:
      return visit(Half{});
    case SampleType::complex128:
      return visit(double{});
    default:
      return visit(float{});
  }
}

/// Calls `visit` with a value of a real type.
template <typename Visitor>
HALOCORR_SHARED auto visit_real_type(SampleType type, const Visitor& visit) {
  switch (type) {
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
    case SampleType::float16:
      return visit(Half{});
    case SampleType::float64:
      return visit(double{});
    default:
      return visit(float{});
  }
}

/// Calls `visit` with a value of the type of a sample, or of its parts.
template <typename Visitor>
HALOCORR_SHARED auto visit_number_type(SampleType type, const Visitor& visit) {
  return is_complex(type) ? visit_part_type(type, visit) : visit_real_type(type, visit);
}

}  // namespace halocorr
