#pragma once

#include "runtime/geometry.hpp"

// For a library that shares its threads and its GPUs with a caller's own CUDA code.

namespace halocorr::gpu {

/// The ordinal of the calling thread's current GPU.
int current();

/// Of the current GPU.
Index free_bytes();

/// Makes a GPU the calling thread's current one until it is destroyed.
class Visit {
 public:
  explicit Visit(int ordinal);
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();  // NOLINT(performance-trivially-destructible): only in a build without CUDA.

 private:
  int earlier_ = -1;  ///< Negative if nothing was changed.
};

}  // namespace halocorr::gpu
