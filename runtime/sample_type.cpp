#include "runtime/sample_type.hpp"

#include <array>
#include <bit>

#include "runtime/text.hpp"

namespace halocorr {
namespace {

static_assert(std::endian::native == std::endian::little,
              "the kernels and the result writer assume a little-endian machine");

struct TypeFacts {
  SampleType type;
  std::string_view name;
  char numpy_kind;
  Index size;
};

constexpr char no_numpy_kind = '\0';

constexpr auto types = std::to_array<TypeFacts>({
    {SampleType::uint8, "uint8", 'u', 1},
    {SampleType::int8, "int8", 'i', 1},
    {SampleType::uint16, "uint16", 'u', 2},
    {SampleType::int16, "int16", 'i', 2},
    {SampleType::uint32, "uint32", 'u', 4},
    {SampleType::int32, "int32", 'i', 4},
    {SampleType::uint64, "uint64", 'u', 8},
    {SampleType::int64, "int64", 'i', 8},
    {SampleType::float16, "float16", 'f', 2},
    {SampleType::float32, "float32", 'f', 4},
    {SampleType::float64, "float64", 'f', 8},
    {SampleType::cint16, "cint16", no_numpy_kind, 4},
    {SampleType::complex32, "complex32", no_numpy_kind, 4},
    {SampleType::complex64, "complex64", 'c', 8},
    {SampleType::complex128, "complex128", 'c', 16},
});

constexpr std::array<std::pair<SampleType, SampleType>, 4> complex_parts{{
    {SampleType::cint16, SampleType::int16},
    {SampleType::complex32, SampleType::float16},
    {SampleType::complex64, SampleType::float32},
    {SampleType::complex128, SampleType::float64},
}};

const TypeFacts& facts_of(SampleType type) {
  return *std::ranges::find(types, type, &TypeFacts::type);
}

}  // namespace

Index size_of(SampleType type) { return facts_of(type).size; }

std::string_view name_of(SampleType type) { return facts_of(type).name; }

std::optional<SampleType> find_sample_type(std::string_view name) {
  const std::string wanted = lower_case(name);
  for (const TypeFacts& facts : types) {
    if (facts.name == wanted) return facts.type;
  }
  return std::nullopt;
}

std::optional<SampleType> find_sample_type(char kind, Index size) {
  for (const TypeFacts& facts : types) {
    if (kind != no_numpy_kind && facts.numpy_kind == kind && facts.size == size) return facts.type;
  }
  return std::nullopt;
}

char numpy_kind(SampleType type) { return facts_of(type).numpy_kind; }

SampleType part_of(SampleType type) {
  for (const auto& [complex, part] : complex_parts) {
    if (complex == type) return part;
  }
  return type;
}

std::optional<SampleType> complex_of(SampleType part) {
  for (const auto& [complex, its_part] : complex_parts) {
    if (its_part == part) return complex;
  }
  return std::nullopt;
}

bool names_complex_parts(std::string_view first, std::string_view second) {
  const std::string names = lower_case(first) + "," + lower_case(second);
  constexpr std::array known{"r,i", "re,im", "real,imag", "real,imaginary", "i,q", "f0,f1"};
  return std::ranges::find(known, names) != known.end();
}

std::string sample_type_names() {
  std::string names;
  for (const TypeFacts& facts : types) {
    names.append(names.empty() ? "" : ", ").append(facts.name);
  }
  return names;
}

}  // namespace halocorr
