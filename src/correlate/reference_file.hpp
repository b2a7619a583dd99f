#pragma once

#include "src/correlate/calibration.hpp"

namespace halocorr {

/// Opens an earlier result of `correlate`, which was given for that parameter. Throws an
/// `InputError` if the file is no such result, or is not whole.
ReferenceRun open_reference_run(const std::string& parameter, const std::string& path);

}  // namespace halocorr
