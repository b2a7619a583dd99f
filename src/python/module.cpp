#include "src/python/module.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "runtime/current_gpu.hpp"
#include "runtime/option_values.hpp"
#include "runtime/resources.hpp"
#include "src/python/arrays.hpp"
#include "src/python/python_call.hpp"

namespace halocorr::python {
namespace {

void translate_error(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    // A failure whose advice is to lower the cap is a failure to allocate.
    const bool lacks_memory =
        error.message().marked().find(Message::parameter("memory")) != std::string::npos;
    PyErr_SetString(error.status() == ExitStatus::bad_input ? PyExc_ValueError
                    : lacks_memory                          ? PyExc_MemoryError
                                                            : PyExc_RuntimeError,
                    in_python_terms(error.message()).c_str());
  }
}

/// The calling thread's current GPU. Throws a `RunError` that says why there is none to use.
int open_gpu() {
  if (const gpu::Census census = gpu::census(); census.count == 0) throw RunError(census.why_none);
  const int ordinal = gpu::current();
  gpu::open(ordinal);
  return ordinal;
}

}  // namespace
}  // namespace halocorr::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace halocorr;
  using namespace halocorr::python;
  // A daemon thread may hold arrays when the interpreter ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  module.attr("version") = HALOCORR_VERSION;
  module.attr("cuda_version") = gpu::toolkit_version();
  module.attr("max_threads") = max_threads;
  module.def("open_gpu", open_gpu);
  module.def("parse_bytes", parse_bytes);
  bind_arrays(module);
  bind_images(module);
  bind_records(module);
  bind_sar(module);
}
