#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <string>

#include "src/in_memory/call.hpp"

namespace halocorr::python {

namespace nb = nanobind;

/// With the parameters spelled as Python's keywords.
std::string in_python_terms(const Message& message);

/// Runs `work` without the GIL. `host` is a `halocorr._call.Call`: it says where to compute,
/// supplies the memory of results, and is asked regularly whether to stop.
void run_call(nb::handle host, const std::function<void(in_memory::Call&)>& work);

}  // namespace halocorr::python
