#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>
#include <vector>

#include "src/in_memory/array.hpp"

namespace halocorr::python {

namespace nb = nanobind;

/// A Python array of any number of dimensions. It keeps the memory alive and in its place.
struct Borrowed {
  std::shared_ptr<void> owner;
  std::byte* data = nullptr;
  std::vector<Index> shape;
  std::vector<Index> steps;  ///< In bytes.
  Encoding encoding;
  Device device = Device::cpu;

  /// What lies at one place along an axis. It has one dimension fewer.
  [[nodiscard]] Borrowed slice(std::size_t axis, Index index) const;

  /// Its slices of two dimensions, in row-major order.
  [[nodiscard]] std::vector<Borrowed> planes() const;

  /// An array of one dimension becomes a column.
  [[nodiscard]] in_memory::Array plane() const;
};

using MaybeBorrowed = std::optional<Borrowed>;

/// Null for None.
inline in_memory::Array plane_of(const MaybeBorrowed& array) {
  return array ? array->plane() : in_memory::Array();
}

template <typename Each>
std::vector<in_memory::Array> planes_of(const std::vector<Each>& arrays) {
  std::vector<in_memory::Array> planes;
  planes.reserve(arrays.size());
  for (const Each& array : arrays) planes.push_back(plane_of(array));
  return planes;
}

void bind_arrays(nb::module_& module);

}  // namespace halocorr::python
