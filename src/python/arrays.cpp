#include "src/python/arrays.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <numeric>

#include "runtime/current_gpu.hpp"

namespace halocorr::python {
namespace {

using Code = nb::dlpack::dtype_code;

/// NumPy's letter for each kind of DLPack's types.
constexpr std::array<std::pair<Code, char>, 5> kinds{{{Code::Int, 'i'},
                                                      {Code::UInt, 'u'},
                                                      {Code::Float, 'f'},
                                                      {Code::Complex, 'c'},
                                                      {Code::Bool, 'u'}}};

SampleType sample_type_named(const std::string& name) {
  const std::optional<SampleType> type = find_sample_type(name);
  if (!type) throw std::invalid_argument("there is no sample type " + name);
  return *type;
}

/// Through the buffer protocol. The caller names the type, because the protocol's own notation is
/// not the same for all exporters.
Borrowed borrow_buffer(nb::handle array, const std::string& type, bool big_endian) {
  auto fresh = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(array.ptr(), fresh.get(), PyBUF_STRIDES) != 0) throw nb::python_error();
  const std::shared_ptr<Py_buffer> view(fresh.release(), [](Py_buffer* held) {
    const nb::gil_scoped_acquire gil;
    PyBuffer_Release(held);
    delete held;
  });
  const Encoding encoding{sample_type_named(type), big_endian};
  if (view->itemsize != size_of(encoding.type))
    throw std::invalid_argument("a buffer does not hold samples of " + type);
  return {view,
          static_cast<std::byte*>(view->buf),
          {view->shape, view->shape + view->ndim},
          {view->strides, view->strides + view->ndim},
          encoding};
}

Borrowed borrow_capsule(nb::handle capsule) {
  using Tensor = nb::ndarray<nb::ro>;
  Tensor tensor;
  const bool is_read = nb::try_cast(capsule, tensor, false);
  const auto* const kind = std::ranges::find(kinds, static_cast<Code>(tensor.dtype().code),
                                             &std::pair<Code, char>::first);
  const std::optional<SampleType> type =
      is_read && kind != kinds.end() && tensor.dtype().lanes == 1
          ? find_sample_type(kind->second, tensor.dtype().bits / 8)
          : std::nullopt;
  if (!type) throw nb::type_error("its type is not one of NumPy's");
  // Only results are written through this pointer.
  Borrowed array{.owner = std::make_shared<Tensor>(tensor),
                 .data = static_cast<std::byte*>(const_cast<void*>(tensor.data())),
                 .encoding = {*type},
                 .device = Device::gpu};
  for (std::size_t axis = 0; axis < tensor.ndim(); ++axis) {
    array.shape.push_back(static_cast<Index>(tensor.shape(axis)));
    array.steps.push_back(tensor.stride(axis) * size_of(*type));
  }
  return array;
}

/// An object with `__dlpack__`, whose memory is freed when its last consumer has dropped it.
nb::object allocate_on_gpu(int ordinal, const std::string& type_name,
                           const std::vector<std::size_t>& shape) {
  const SampleType type = sample_type_named(type_name);
  const std::size_t bytes =
      std::accumulate(shape.begin(), shape.end(), std::size_t(size_of(type)), std::multiplies());
  const gpu::Visit visit(ordinal);
  auto buffer = std::make_unique<Buffer>(Memory::gpu, static_cast<Index>(bytes));
  void* const data = buffer->data();
  const nb::capsule owner(buffer.release(),
                          [](void* held) noexcept { delete static_cast<Buffer*>(held); });
  const Code code =
      std::ranges::find(kinds, numpy_kind(type), &std::pair<Code, char>::second)->first;
  const nb::dlpack::dtype dtype{static_cast<std::uint8_t>(code),
                                static_cast<std::uint8_t>(8 * size_of(type)), 1};
  return nb::ndarray<nb::array_api>(data, shape.size(), shape.data(), owner, nullptr, dtype,
                                    nb::device::cuda::value, ordinal)
      .cast(nb::rv_policy::reference);
}

}  // namespace

Borrowed Borrowed::slice(std::size_t axis, Index index) const {
  if (index < 0 || index >= shape.at(axis)) throw nb::index_error();
  Borrowed part = *this;
  part.data += index * steps[axis];
  part.shape.erase(part.shape.begin() + static_cast<Index>(axis));
  part.steps.erase(part.steps.begin() + static_cast<Index>(axis));
  return part;
}

std::vector<Borrowed> Borrowed::planes() const {
  if (shape.size() <= 2) return {*this};
  std::vector<Borrowed> all;
  for (Index i = 0; i < shape[0]; ++i)
    std::ranges::move(slice(0, i).planes(), std::back_inserter(all));
  return all;
}

in_memory::Array Borrowed::plane() const {
  if (shape.size() == 1) return {data, {shape[0], 1}, encoding, steps[0], 0, device};
  if (shape.size() != 2) throw std::invalid_argument("a plane has two dimensions");
  return {data, {shape[0], shape[1]}, encoding, steps[0], steps[1], device};
}

void bind_arrays(nb::module_& module) {
  nb::class_<Borrowed>(module, "Borrowed")
      .def_static("from_buffer", borrow_buffer)
      .def_static("from_gpu_capsule", borrow_capsule)
      .def_ro("shape", &Borrowed::shape)
      .def_prop_ro("sample_type",
                   [](const Borrowed& array) { return name_of(array.encoding.type); })
      .def("slice", &Borrowed::slice)
      .def("planes", &Borrowed::planes);
  module.def("allocate_on_gpu", allocate_on_gpu);
}

}  // namespace halocorr::python
