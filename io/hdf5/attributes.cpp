#include "io/hdf5/attributes.hpp"

#include <array>
#include <span>

#include "io/hdf5/types.hpp"
#include "runtime/text.hpp"

namespace halocorr::hdf5 {
namespace {

/// Larger attributes are not parameters, and are passed over.
constexpr std::size_t max_attribute_bytes = std::size_t{1} << 20U;

void write(const Check& check, hid_t object, const char* name, hid_t type, const void* values,
           std::optional<hsize_t> count) {
  const Id space = check.own(count ? H5Screate_simple(1, &*count, nullptr) : H5Screate(H5S_SCALAR));
  const Id attribute =
      check.own(H5Acreate2(object, name, type, space.get(), H5P_DEFAULT, H5P_DEFAULT));
  if (count != 0) check(H5Awrite(attribute.get(), type, values));
}

void write_all(const Check& check, hid_t object, const char* name, std::span<const Index> values,
               std::optional<hsize_t> count) {
  write(check, object, name, H5T_NATIVE_INT64, values.data(), count);
}

void write_all(const Check& check, hid_t object, const char* name, std::span<const double> values,
               std::optional<hsize_t> count) {
  write(check, object, name, H5T_NATIVE_DOUBLE, values.data(), count);
}

/// Variable-length UTF-8, which h5py and xarray give as `str`.
void write_all(const Check& check, hid_t object, const char* name,
               std::span<const std::string> values, std::optional<hsize_t> count) {
  const Id type = check.own(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type.get(), H5T_VARIABLE));
  check(H5Tset_cset(type.get(), H5T_CSET_UTF8));
  std::vector<std::string> texts(values.size());
  std::vector<const char*> pointers(values.size());
  std::ranges::transform(values, texts.begin(), printable);
  std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
  write(check, object, name, type.get(), static_cast<const void*>(pointers.data()), count);
}

std::size_t count_of(const Check& check, hid_t attribute) {
  return check(H5Sget_simple_extent_npoints(check.own(H5Aget_space(attribute)).get()));
}

std::optional<AttributeValue> read_value(const Check& check, hid_t attribute) {
  const Id type = check.own(H5Aget_type(attribute));
  const std::size_t count = count_of(check, attribute);
  if (count == 0 || count > max_attribute_bytes / check.size(H5Tget_size(type.get()))) return {};
  const bool scalar =
      check(H5Sget_simple_extent_type(check.own(H5Aget_space(attribute)).get())) == H5S_SCALAR;
  const auto wrap = [&](auto values) {
    return scalar ? AttributeValue(values[0]) : AttributeValue(values);
  };
  const auto numbers = [&](auto zero, hid_t memory_type) {
    std::vector values(count, zero);
    check(H5Aread(attribute, memory_type, values.data()));
    return wrap(values);
  };
  switch (check(H5Tget_class(type.get()))) {
    case H5T_STRING:
      return wrap(read_texts(check, type.get(), count,
                             [&](void* into) { check(H5Aread(attribute, type.get(), into)); }));
    case H5T_INTEGER:
      return numbers(Index{}, H5T_NATIVE_INT64);
    case H5T_FLOAT:
      return numbers(0.0, H5T_NATIVE_DOUBLE);
    default:
      return std::nullopt;
  }
}

herr_t keep_name(hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

}  // namespace

void write_attributes(const Check& check, hid_t object, const Attributes& attributes) {
  for (const auto& attribute : attributes) {
    const char* const name = attribute.first.c_str();
    const auto store = [&]<typename T>(const T& value) {
      if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
        write_all(check, object, name, std::span(&value, 1), std::nullopt);
      } else {
        write_all(check, object, name, value, value.size());
      }
    };
    std::visit(store, attribute.second);
  }
}

void write_number(const Check& check, hid_t object, const char* name, hid_t type,
                  const void* value) {
  write(check, object, name, type, value, 1);
}

std::vector<std::string> read_texts(const Check& check, hid_t type, std::size_t count,
                                    const std::function<void(void*)>& read) {
  std::vector<std::string> texts;
  if (check(H5Tis_variable_str(type)) > 0) {
    std::vector<char*> pointers(count);
    read(static_cast<void*>(pointers.data()));
    for (char* pointer : pointers) {
      const Handle<char*, H5free_memory> text(pointer);
      texts.push_back(text ? printable(pointer) : "");
    }
    return texts;
  }
  const std::size_t size = check.size(H5Tget_size(type));
  std::string joined(count * size, '\0');
  read(joined.data());
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view padded = std::string_view(joined).substr(i * size, size);
    texts.push_back(printable(padded.substr(0, padded.find('\0'))));
  }
  return texts;
}

Attributes read_attributes(const Check& check, hid_t object) {
  std::vector<std::string> names;
  check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep_name, &names));
  Attributes attributes;
  for (const std::string& name : names) {
    const Id attribute = check.own(H5Aopen(object, name.c_str(), H5P_DEFAULT));
    if (auto value = read_value(check, attribute.get())) {
      attributes.emplace_back(printable(name), std::move(*value));
    }
  }
  return attributes;
}

NoData read_number(const Check& check, hid_t object, const char* name) {
  if (check(H5Aexists(object, name)) == 0) return {};
  const Id attribute = check.own(H5Aopen(object, name, H5P_DEFAULT));
  const auto match = match_sample_type(check, check.own(H5Aget_type(attribute.get())).get());
  if (!match || count_of(check, attribute.get()) != 1 ||
      check(H5Tget_class(match->memory_type.get())) == H5T_ENUM) {
    return {};
  }
  std::array<double, 2> parts{};
  check(H5Aread(attribute.get(), match->memory_type.get(), parts.data()));
  // Read as stored, then widened in place as one or two plain numbers.
  const Id stored = make_type(check, part_of(match->encoding.type));
  if (match->encoding.big_endian) check(H5Tset_order(stored.get(), H5T_ORDER_BE));
  check(H5Tconvert(stored.get(), H5T_NATIVE_DOUBLE, is_complex(match->encoding.type) ? 2 : 1,
                   parts.data(), nullptr, H5P_DEFAULT));
  return {true, parts[0], parts[1]};
}

}  // namespace halocorr::hdf5
