#pragma once

#include <string>

#include "kernels/image/expression.hpp"
#include "kernels/image/summary.hpp"

// An expression as a graph of real values.

namespace halocorr::image::detail {

enum class Kind : std::uint8_t {
  // Values.
  constant,
  read,       ///< One part of a holder.
  operation,  ///< Of values.

  // Holders: what is in memory by the time that a program reads it.
  input,
  scalar,   ///< One value that is the same at every pixel.
  summary,  ///< The figures of a value.
  planes,   ///< One value as float64, or two as complex128; rolled or transformed.
};

enum class PlaneChange : std::uint8_t { roll, forward, inverse };

struct Input {
  std::shared_ptr<const std::byte> memory;  ///< Null if it comes a tile at a time.
  Index number = 0;                         ///< Tells those apart.
  Device device = Device::cpu;
  Encoding encoding;
};

struct Node;
using Term = std::shared_ptr<const Node>;

struct Node {
  Kind kind = Kind::constant;
  Op op = Op::load;
  std::vector<Term> arguments;
  double number = 0;  ///< Of a constant.
  int part = 0;       ///< Of a read: 1 for an imaginary part, or a `Figure`.
  int neighbour = 0;  ///< Of a read.
  Extent extent;      ///< Of a holder: the pixels that it is made from.
  Input input;
  PlaneChange change = PlaneChange::roll;
  Shape roll;

  // Set by `make`.
  bool varies = false;  ///< From pixel to pixel.
  int depth = 0;
};

/// Functions on graphs are recursive.
inline constexpr int max_depth = 2000;

Term make(Node node);
Term constant(double number);
Term read(const Term& holder, int part, int neighbour = 0);

/// Works it out at once if all arguments are constants. Those of `select` start with the condition.
Term apply(Op op, std::vector<Term> arguments);

struct Value {
  Term re;
  Term im;  ///< Null if it is real.
  Extent extent;

  [[nodiscard]] Term im_or_zero() const { return im ? im : constant(0); }
};

/// The samples of an input, with NaN for those that it declares to be no data.
Expression samples_of(const Input& input, Extent extent);

/// What two operands give together. Throws if they do not fit.
Extent join(Extent a, Extent b);

/// An operation on real operands. `name` is for the error if one is not.
Expression apply_to_real(const char* name, Op op, const std::vector<Expression>& operands);

void require_real(const char* name, const Expression& x);
void check_device(Device holding, const Stream& stream);
std::string describe(Extent extent);

}  // namespace halocorr::image::detail
