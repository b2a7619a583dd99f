#pragma once

#include <nanobind/nanobind.h>

// Each adds some functions to `halocorr._core`. halocorr/_core.pyi names their arguments.

namespace halocorr::python {

void bind_images(nanobind::module_& module);
void bind_records(nanobind::module_& module);
void bind_sar(nanobind::module_& module);

}  // namespace halocorr::python
