#pragma once

#include "kernels/image/expression.hpp"
#include "kernels/image/statistics.hpp"

namespace halocorr::image {

/// Computes expressions on a stream, whose device must hold all their images. Use one on each
/// thread.
///
/// A chain of per-pixel steps is one pass with no temporary image, and each reduction adds a pass.
/// A calculator keeps its work space and its plans of transforms. Unless it has to enlarge those,
/// `assign` does not wait for a GPU.
class Calculator {
 public:
  /// The stream must outlast it.
  explicit Calculator(const Stream& stream);
  explicit Calculator(Stream&&) = delete;
  Calculator(Calculator&&) noexcept;
  Calculator& operator=(Calculator&&) noexcept;
  ~Calculator();

  /// Sets an `Image` or a `Scalar`, which `x` may itself read.
  void assign(Array& out, const Expression& x);

  /// A new image.
  template <Pixel T>
  [[nodiscard]] Image<T> evaluate(const Expression& x) {
    Image<T> out(device(), x.extent().shape, x.extent().planes);
    assign(out, x);
    return out;
  }

  /// A scalar, as `double` or `std::complex<double>`. Waits for the stream.
  template <Pixel T = double>
  [[nodiscard]] T value(const Expression& x) {
    Scalar<T> out(device());
    assign(out, x);
    return out.download(stream());
  }

  /// Takes two passes, and waits for the stream.
  [[nodiscard]] Statistics statistics(const Expression& x);

  [[nodiscard]] const Stream& stream() const;
  [[nodiscard]] Device device() const { return stream().device(); }

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace halocorr::image
