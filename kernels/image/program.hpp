#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/sample_type.hpp"

// A chain of per-pixel steps, for a machine with one accumulator and a few slots. All its values
// are real doubles: complex arithmetic is spelt out in parts before it gets here.

namespace halocorr::image::detail {

enum class Op : std::uint8_t {
  // Of the accumulator and an operand.
  add,
  subtract,
  multiply,
  min,
  max,  ///< The last of the brief ones.
  load,
  divide,
  hypot,
  atan2,
  less,
  less_equal,
  equal,
  unless_equal,  ///< The first value, or NaN if it equals the second.
  select,        ///< One of the two, by a condition in a slot.

  // Of the accumulator alone.
  negate,
  abs,
  square,
  sqrt,
  floor,
  is_nan,
  exp,
  log10,
  sin,
  cos,
  index,  ///< The number of the pixel.
  save,   ///< To a slot.
};

constexpr bool is_brief(Op op) { return op <= Op::max; }
constexpr bool starts_afresh(Op op) { return op == Op::load || op == Op::index; }
constexpr bool has_operand(Op op) { return op <= Op::select; }

/// Where a step's operand is. A cell is a scalar in the device's memory.
enum class From : std::uint8_t { constant, cell, source, slot };

struct alignas(4) Step {
  Op op;
  From from;
  std::uint8_t index;  ///< Among the program's scalars, sources or slots.
  std::uint8_t condition : 4;
  std::uint8_t swapped : 1;   ///< The operand is the first value, and the accumulator the second.
  std::uint8_t part : 1;      ///< Of a complex source: 1 is the imaginary one.
  std::int8_t neighbour : 2;  ///< Added to the pixel's number, to read a source.
};

/// Samples as they are stored. If there are fewer than the program has pixels, they repeat.
struct Source {
  const std::byte* data;
  Index count;
  SampleType type;
  bool big_endian;

  // A GPU's launch sets these, for a source that passes through shared memory.
  std::uint8_t buffered_bytes;  ///< Of a sample.
  std::uint8_t buffered_at;     ///< The sum of those of the sources before it.
};

union ScalarOperand {
  double constant;
  const double* cell;
};

inline constexpr int max_steps = 512;
inline constexpr int max_scalars = 96;
inline constexpr int max_sources = 40;
inline constexpr int max_slots = 12;

/// Its limits keep it within the 4 KiB of a CUDA kernel's arguments. It leaves a real result in the
/// accumulator; of a complex one, the imaginary part.
struct Program {
  Range pixels;  ///< As `Op::index` numbers them. The sources start at the first.
  int length;
  int slots;
  int real_slot;         ///< Holds the real part of a complex result.
  int buffered_sources;  ///< All that are buffered are among this many.
  int buffered_bytes;    ///< Their sum.
  std::array<Step, max_steps> steps;
  std::array<ScalarOperand, max_scalars> scalars;
  std::array<Source, max_sources> sources;
};

/// Where a program's results go.
struct Target {
  std::byte* data;
  SampleType type;  ///< float32, float64, complex64 or complex128.
  Shape plane;
  Shape roll;  ///< Moves each plane down and right, periodically. Less than `plane`.
};

}  // namespace halocorr::image::detail
