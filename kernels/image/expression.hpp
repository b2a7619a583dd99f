#pragma once

#include "kernels/image/image.hpp"

// Image algebra. Writing an expression checks it and computes nothing: a `Calculator` does that.

namespace halocorr::image {

namespace detail {
struct Value;
}

/// A real or complex formula of images and numbers, computed in double precision. It keeps its
/// images alive, and reads their pixels when it is computed.
///
/// Operands have one shape. A scalar is repeated over an image, and one plane over many.
class Expression {
 public:
  Expression(double number);
  Expression(std::complex<double> number);
  Expression(const Array& array);

  [[nodiscard]] Extent extent() const;
  [[nodiscard]] bool is_complex() const;

  /// For the library's own use.
  Expression(detail::Value value);
  [[nodiscard]] const detail::Value& value() const { return *value_; }

 private:
  std::shared_ptr<const detail::Value> value_;
};

// Per pixel, on real or complex values.

Expression operator-(const Expression& x);
Expression operator+(const Expression& a, const Expression& b);
Expression operator-(const Expression& a, const Expression& b);
Expression operator*(const Expression& a, const Expression& b);
Expression operator/(const Expression& a, const Expression& b);
Expression abs(const Expression& x);
Expression square(const Expression& x);
Expression exp(const Expression& x);
Expression isnan(const Expression& x);
Expression real(const Expression& x);
Expression imag(const Expression& x);
Expression conj(const Expression& x);
Expression angle(const Expression& x);

/// `a` where the real `condition` is not 0, `b` where it is, and NaN where it is NaN.
Expression where(const Expression& condition, const Expression& a, const Expression& b);

/// `value` at every pixel of `like`.
Expression full_like(const Expression& like, const Expression& value);

/// The position of each pixel of `like` in its plane, from 0.
Expression row(const Expression& like);
Expression col(const Expression& like);

// Per pixel, on real values. A comparison gives 0 or 1.

Expression operator<(const Expression& a, const Expression& b);
Expression operator<=(const Expression& a, const Expression& b);
Expression operator>(const Expression& a, const Expression& b);
Expression operator>=(const Expression& a, const Expression& b);
Expression operator==(const Expression& a, const Expression& b);
Expression operator!=(const Expression& a, const Expression& b);
Expression sqrt(const Expression& x);
Expression log10(const Expression& x);
Expression min(const Expression& a, const Expression& b);
Expression max(const Expression& a, const Expression& b);
Expression clamp(const Expression& x, const Expression& low, const Expression& high);
Expression hypot(const Expression& a, const Expression& b);
Expression complex(const Expression& re, const Expression& im);

/// Negative values become 0.
Expression rectify(const Expression& x);

// All of `x` to a scalar, skipping NaN. Sums and means are exact, then rounded once.

Expression sum(const Expression& x);
Expression mean(const Expression& x);
Expression amin(const Expression& x);
Expression amax(const Expression& x);

/// Maps the range of the finite values of `x` onto `low` to `high`, and a flat `x` to `low`.
Expression normalize(const Expression& x, const Expression& low, const Expression& high);

/// With s = floor(min(width, rows/2, cols/2)), scales a pixel that is d < s from an edge of its
/// plane by (d+1)/(s+1), once for each axis.
Expression attenuate(const Expression& x, const Expression& width);

// Per plane, as in NumPy.

Expression fft2(const Expression& x);
Expression ifft2(const Expression& x);
Expression fftshift(const Expression& x);
Expression ifftshift(const Expression& x);

/// Moves each plane down by `rows` and right by `cols`, periodically. Fractions of a pixel take a
/// Fourier phase ramp. A real `x` stays real.
Expression shift(const Expression& x, const Expression& rows, const Expression& cols);

}  // namespace halocorr::image
