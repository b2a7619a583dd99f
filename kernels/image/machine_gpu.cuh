#pragma once

#include "kernels/image/batch_gpu.cuh"

// The interpreter. A thread keeps many pixels' accumulators in registers, so a step is decoded once
// for them all. The program is a kernel argument.

namespace halocorr::image::detail {

// CUDA's root and quotient test each value for special cases, and so cannot overlap the next one.
// These give the same bits for *moderate* values, from 2^-400 to 2^400, with one test for them all.

constexpr unsigned moderate_range = 800U << 20U;

/// In the upper half of a double's bits, as `moderate_range` is.
__device__ __forceinline__ unsigned above_least_moderate(double x) {
  return static_cast<unsigned>(__double2hiint(x)) - ((1023U - 400) << 20U);
}

__device__ __forceinline__ bool is_moderate(double x) {
  return above_least_moderate(x) < moderate_range;
}

__device__ __forceinline__ double moderate_root(double x) {
  double inverse = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
  const double error = std::fma(-x, inverse * inverse, 1.0);
  inverse = std::fma(std::fma(error, 0.375, 0.5), inverse * error, inverse);
  const double root = x * inverse;
  return std::fma(std::fma(-root, root, x), inverse * 0.5, root);
}

inline __device__ __noinline__ double any_root(double x) { return std::sqrt(x); }
inline __device__ __noinline__ double any_hypot(double a, double b) { return hypot_of(a, b); }
inline __device__ __noinline__ double any_quotient(double a, double b) { return a / b; }

/// Sets value `i` to `quick(argument(i))` if all the arguments are moderate, or else to `any(i)`.
template <typename Argument, typename Quick, typename Any>
__device__ __forceinline__ void quickly_if_moderate(Values& values, const Argument& argument,
                                                    bool either_sign, const Quick& quick,
                                                    const Any& any) {
  const unsigned sign_shift = either_sign ? 1 : 0;
  Values arguments;
  unsigned most = 0;
  unrolled([&](int i) {
    arguments[i] = argument(i);
    most = max(most, above_least_moderate(arguments[i]) << sign_shift);
  });
  if (most < moderate_range << sign_shift) [[likely]] {
    unrolled([&](int i) { values[i] = quick(arguments[i]); });
  } else {
    unrolled([&](int i) { values[i] = any(i); });
  }
}

__device__ __forceinline__ void take_roots(Values& values) {
  quickly_if_moderate(
      values, [&](int i) { return values[i]; }, false, [](double x) { return moderate_root(x); },
      [&](int i) { return any_root(values[i]); });
}

__device__ __forceinline__ void take_hypots(Values& a, const Values& b) {
  quickly_if_moderate(
      a, [&](int i) { return a[i] * a[i] + b[i] * b[i]; }, false,
      [](double x) { return moderate_root(x); }, [&](int i) { return any_hypot(a[i], b[i]); });
}

/// `divisor` is moderate. One correction of the product with its reciprocal rounds correctly.
__device__ __forceinline__ void take_quotients(Values& values, double divisor) {
  const double inverse = 1 / divisor;
  quickly_if_moderate(
      values, [&](int i) { return values[i]; }, true,
      [&](double x) {
        return std::fma(std::fma(-(x * inverse), divisor, x), inverse, x * inverse);
      },
      [&](int i) { return any_quotient(values[i], divisor); });
}

__device__ __forceinline__ double scalar_of(const Program& program, Step step) {
  const ScalarOperand place = program.scalars[step.index];
  return step.from == From::constant ? place.constant : __ldg(place.cell);
}

__device__ __forceinline__ void fetch(const Program& program, Step step, Batch batch, Values& to) {
  if (step.from == From::source) return batch.load(program.sources[step.index], step, to);
  if (step.from == From::slot) return unrolled([&](int i) { to[i] = slot_value(step.index, i); });
  const double scalar = scalar_of(program, step);
  unrolled([&](int i) { to[i] = scalar; });
}

__device__ __forceinline__ bool has_scalar_second(Step step) {
  return (step.from <= From::cell) & (step.swapped == 0);
}

__device__ __forceinline__ void take_brief_step(Op op, double scalar, Values& values) {
  visit_brief(op, [&](auto of) { unrolled([&](int i) { values[i] = of(values[i], scalar); }); });
}

__device__ __forceinline__ void step_alone(Step step, Values& values) {
  if (step.op == Op::save) return unrolled([&](int i) { slot_value(step.index, i) = values[i]; });
  if (step.op == Op::sqrt) return take_roots(values);
  visit_unary(step.op, [&](auto of) { unrolled([&](int i) { values[i] = of(values[i]); }); });
}

/// Every case changes the accumulators where they are. One that moved them, to swap operands, would
/// make the compiler copy them at each step.
__device__ __forceinline__ void take_step(const Program& program, Step step, Batch batch,
                                          Values& values) {
  if (!has_operand(step.op)) return step_alone(step, values);
  if (step.op == Op::divide && has_scalar_second(step)) {
    const double divisor = scalar_of(program, step);
    if (is_moderate(std::fabs(divisor))) return take_quotients(values, divisor);
  }
  Values operand;
  fetch(program, step, batch, operand);
  if (step.op == Op::hypot) return take_hypots(values, operand);
  const auto combine = [&](auto of) {
    if (step.swapped == 0)
      return unrolled([&](int i) { values[i] = of(i, values[i], operand[i]); });
    unrolled([&](int i) { values[i] = of(i, operand[i], values[i]); });
  };
  if (step.op == Op::select) {
    combine([&](int i, double a, double b) { return select(slot_value(step.condition, i), a, b); });
  } else {
    visit_binary(step.op,
                 [&](auto of) { combine([&](int, double a, double b) { return of(a, b); }); });
  }
}

__device__ __forceinline__ void number_pixels(Index first, Values& values) {
  // Volatile, or the compiler would do this in advance for every program.
  double number = 0;
  asm volatile("cvt.rn.f64.s64 %0, %1;" : "=d"(number) : "l"(first + Batch::offset(0)));
  unrolled([&](int i) { values[i] = number + (Batch::offset(i) - Batch::offset(0)); });
}

/// The results are NaN past the last pixel.
__device__ __forceinline__ void interpret(const Program& program, Batch batch, Values& values) {
  int at = 0;
  do {
    const Step first = program.steps[at];
    if (first.op == Op::load) {
      fetch(program, first, batch, values);
    } else {
      number_pixels(program.pixels.begin + batch.start, values);
    }
    for (++at; at < program.length; ++at) {
      const Step step = program.steps[at];
      // Deciding takes longer than such a step does, so it comes first and has a single branch.
      if (is_brief(step.op) & has_scalar_second(step)) [[likely]] {
        take_brief_step(step.op, scalar_of(program, step), values);
        continue;
      }
      if (starts_afresh(step.op)) break;
      take_step(program, step, batch, values);
    }
  } while (at < program.length);
  if (!batch.is_full())
    unrolled([&](int i) { values[i] = Batch::offset(i) < batch.left ? values[i] : no_value; });
}

/// Calls `take` with each of the block's batches and the thread's results.
template <typename Take>
__device__ __forceinline__ void run_program(const Program& program, const Take& take) {
  // At four bytes a pixel, a reduction has no time to decode even the one step that loads them.
  const Source& source = program.sources[0];
  const bool only_loads = program.length == 1 && source.buffered_bytes == sizeof(float);
  for_each_batch(program, [&](Batch batch) {
    Values values;
    if (only_loads && batch.is_full()) {
      batch.load_runs<float, 1>(source, 0, values);
    } else {
      interpret(program, batch, values);
    }
    take(batch, values);
  });
}

}  // namespace halocorr::image::detail
