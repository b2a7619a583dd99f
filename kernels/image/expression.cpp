// The per-pixel functions. Complex ones are written in terms of real ones.

#include "kernels/image/graph.hpp"
#include "runtime/error.hpp"

namespace halocorr::image {
namespace {

using namespace detail;

Expression apply(Op op, const std::vector<Expression>& operands) {
  return apply_to_real("this function", op, operands);
}

bool reads_float32(const Node& node) {
  if (node.op == Op::unless_equal) return reads_float32(*node.arguments[0]);
  return node.kind == Kind::read && node.arguments[0]->kind == Kind::input &&
         part_of(node.arguments[0]->input.encoding.type) == SampleType::float32;
}

/// As in NumPy, a number that is compared with float32 samples is rounded as they were, so that
/// `a == 0.1` finds the pixels that were set to 0.1.
Expression compare(Op op, const Expression& a, const Expression& b) {
  const auto rounded = [](const Expression& x, const Expression& other) -> Expression {
    const Node& node = *x.value().re;
    const bool rounds = node.kind == Kind::constant && std::fabs(node.number) <= largest_float &&
                        reads_float32(*other.value().re);
    if (!rounds) return x;
    return Value{constant(static_cast<float>(node.number)), x.value().im, x.extent()};
  };
  return apply_to_real("a comparison", op, {rounded(a, b), rounded(b, a)});
}

/// Smith's method, in which no square can overflow.
Expression divide_by_complex(const Expression& a, const Expression& b) {
  const Expression flat = abs(real(b)) >= abs(imag(b));
  const Expression larger = where(flat, real(b), imag(b));
  const Expression smaller = where(flat, imag(b), real(b));
  const Expression ratio = smaller / larger;
  const Expression is_zero = abs(larger) + abs(smaller) == 0;
  const auto scaled = [&](const Expression& x) { return where(is_zero, 0, x * ratio); };
  const Expression divisor = larger + scaled(smaller);
  const Expression first = where(flat, real(a), imag(a));
  const Expression second = where(flat, imag(a), real(a));
  return complex((first + scaled(second)) / divisor,
                 (second - scaled(first)) * (2 * flat - 1) / divisor);
}

Expression pixel_number(const Expression& like) {
  if (like.extent().is_scalar())
    throw InputError("a scalar has no rows and columns. Give an image.");
  return Value{detail::apply(Op::index, {}), {}, like.extent()};
}

/// The half keeps rounding from ever crossing a whole number, up to 2^48.
Expression whole_quotient(const Expression& whole, Index divisor) {
  return apply(Op::floor, {(whole + 0.5) * (1 / static_cast<double>(divisor))});
}

Expression remainder(const Expression& whole, Index divisor) {
  return whole_quotient(whole, divisor) * -static_cast<double>(divisor) + whole;
}

}  // namespace

Expression::Expression(Value value) : value_(std::make_shared<const Value>(std::move(value))) {}
Expression::Expression(double number) : Expression(Value{constant(number)}) {}

Expression::Expression(std::complex<double> number)
    : Expression(Value{constant(number.real()), constant(number.imag())}) {}

Expression::Expression(const Array& array)
    : Expression(samples_of({.memory = {array.memory_, array.bytes().data()},
                             .device = array.device(),
                             .encoding = {array.type()}},
                            array.extent())) {}

Extent Expression::extent() const { return value_->extent; }
bool Expression::is_complex() const { return value_->im != nullptr; }

Expression real(const Expression& x) { return Value{x.value().re, {}, x.extent()}; }
Expression imag(const Expression& x) { return Value{x.value().im_or_zero(), {}, x.extent()}; }
Expression conj(const Expression& x) { return x.is_complex() ? complex(real(x), -imag(x)) : x; }
Expression angle(const Expression& x) { return apply(Op::atan2, {imag(x), real(x)}); }

Expression complex(const Expression& re, const Expression& im) {
  for (const Expression& part : {re, im}) require_real("complex", part);
  return Value{re.value().re, im.value().re, join(re.extent(), im.extent())};
}

Expression operator-(const Expression& x) {
  return x.is_complex() ? complex(-real(x), -imag(x)) : apply(Op::negate, {x});
}

Expression operator+(const Expression& a, const Expression& b) {
  if (!a.is_complex()) return b.is_complex() ? b + a : apply(Op::add, {a, b});
  return complex(real(a) + real(b), b.is_complex() ? imag(a) + imag(b) : imag(a));
}

Expression operator-(const Expression& a, const Expression& b) {
  if (!a.is_complex() && !b.is_complex()) return apply(Op::subtract, {a, b});
  return complex(real(a) - real(b), b.is_complex() ? imag(a) - imag(b) : imag(a));
}

Expression operator*(const Expression& a, const Expression& b) {
  if (!a.is_complex()) return b.is_complex() ? b * a : apply(Op::multiply, {a, b});
  if (!b.is_complex()) return complex(real(a) * b, imag(a) * b);
  return complex(real(a) * real(b) - imag(a) * imag(b), real(a) * imag(b) + imag(a) * real(b));
}

Expression operator/(const Expression& a, const Expression& b) {
  if (b.is_complex()) return divide_by_complex(a, b);
  return a.is_complex() ? complex(real(a) / b, imag(a) / b) : apply(Op::divide, {a, b});
}

Expression abs(const Expression& x) {
  return x.is_complex() ? hypot(real(x), imag(x)) : apply(Op::abs, {x});
}

Expression square(const Expression& x) { return x.is_complex() ? x * x : apply(Op::square, {x}); }

Expression exp(const Expression& x) {
  if (!x.is_complex()) return apply(Op::exp, {x});
  const Expression size = exp(real(x));
  return complex(size * apply(Op::cos, {imag(x)}),
                 where(imag(x) == 0, imag(x), size * apply(Op::sin, {imag(x)})));
}

Expression isnan(const Expression& x) {
  return x.is_complex() ? max(isnan(real(x)), isnan(imag(x))) : apply(Op::is_nan, {x});
}

Expression where(const Expression& condition, const Expression& a, const Expression& b) {
  if (!a.is_complex() && !b.is_complex())
    return apply_to_real("the condition of where", Op::select, {condition, a, b});
  return complex(where(condition, real(a), real(b)), where(condition, imag(a), imag(b)));
}

Expression full_like(const Expression& like, const Expression& value) {
  return Value{value.value().re, value.value().im, join(like.extent(), value.extent())};
}

Expression row(const Expression& like) {
  const Expression pixel = pixel_number(like);
  const Shape shape = like.extent().shape;
  return remainder(whole_quotient(pixel, shape.cols), shape.rows);
}

Expression col(const Expression& like) {
  return remainder(pixel_number(like), like.extent().shape.cols);
}

Expression operator<(const Expression& a, const Expression& b) { return compare(Op::less, a, b); }
Expression operator>(const Expression& a, const Expression& b) { return b < a; }
Expression operator>=(const Expression& a, const Expression& b) { return b <= a; }
Expression operator==(const Expression& a, const Expression& b) { return compare(Op::equal, a, b); }
Expression operator!=(const Expression& a, const Expression& b) { return 1 - (a == b); }

Expression operator<=(const Expression& a, const Expression& b) {
  return compare(Op::less_equal, a, b);
}

Expression sqrt(const Expression& x) { return apply_to_real("sqrt", Op::sqrt, {x}); }
Expression log10(const Expression& x) { return apply_to_real("log10", Op::log10, {x}); }
Expression rectify(const Expression& x) { return apply_to_real("rectify", Op::max, {x, 0}); }

Expression min(const Expression& a, const Expression& b) {
  return apply_to_real("min", Op::min, {a, b});
}

Expression max(const Expression& a, const Expression& b) {
  return apply_to_real("max", Op::max, {a, b});
}

Expression hypot(const Expression& a, const Expression& b) {
  return apply_to_real("hypot", Op::hypot, {a, b});
}

Expression clamp(const Expression& x, const Expression& low, const Expression& high) {
  return apply_to_real("clamp", Op::min, {apply_to_real("clamp", Op::max, {x, low}), high});
}

}  // namespace halocorr::image
