#pragma once

#include <vector>

#include "kernels/correlation/correlation.hpp"

// CUDA's name.
struct cublasContext;  // NOLINT(readability-identifier-naming)

namespace halocorr::perf {

/// Random samples over the whole range, with B partly following A.
void fill_random(const Stream& stream, std::span<SamplePair> record);

/// The obvious way: one thread for each value writes it to device memory, and cuBLAS sums.
class PlainMoments {
 public:
  /// For `cross`, or else for the fourth moments, whose values are all W * W products.
  PlainMoments(const Stream& stream, Samples record, Index period, bool fourth);

  void launch() const;

  /// The sums, with those of a or its products along the rows.
  [[nodiscard]] std::vector<double> sums() const;

 private:
  static void destroy(cublasContext* handle) noexcept;

  const Stream& stream_;
  Samples record_;
  Index period_;
  bool fourth_;
  Index width_;
  Index segments_;
  Buffer of_a_;
  Buffer of_b_;
  Buffer sums_;
  Handle<cublasContext*, destroy> cublas_;
};

}  // namespace halocorr::perf
