#pragma once

#include <mpi.h>

#include <array>
#include <string>

#include "runtime/error.hpp"

namespace halocorr {

/// Throws unless `status` is success. `action` completes "MPI failed to ...".
inline void check_mpi(int status, const char* action) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  const bool known = MPI_Error_string(status, text.data(), &length) == MPI_SUCCESS;
  throw RunError(std::string("MPI failed to ") + action + ": " +
                 (known ? text.data() : "unknown error") + ".");
}

}  // namespace halocorr
