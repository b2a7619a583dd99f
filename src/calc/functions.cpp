#include "src/calc/functions.hpp"

#include <array>

namespace halocorr::calc {
namespace {

using namespace image;

template <auto Called>
Expression call(std::span<const Expression> x) {
  if constexpr (std::invocable<decltype(Called), Expression>) {
    return Called(x[0]);
  } else if constexpr (std::invocable<decltype(Called), Expression, Expression>) {
    return Called(x[0], x[1]);
  } else {
    return Called(x[0], x[1], x[2]);
  }
}

constexpr auto all = std::to_array<Function>({
    {"abs", "x", call<image::abs>},
    {"amax", "x", call<amax>},
    {"amin", "x", call<amin>},
    {"angle", "z", call<angle>},
    {"attenuate", "x, n", call<attenuate>},
    {"clamp", "x, lo, hi", call<clamp>},
    {"complex", "re, im", call<complex>},
    {"conj", "z", call<conj>},
    {"exp", "x", call<image::exp>},
    {"fft2", "x", call<fft2>},
    {"fftshift", "x", call<fftshift>},
    {"full_like", "x, v", call<full_like>},
    {"hypot", "a, b", call<image::hypot>},
    {"ifft2", "x", call<ifft2>},
    {"ifftshift", "x", call<ifftshift>},
    {"imag", "z", call<imag>},
    {"isnan", "x", call<image::isnan>},
    {"log10", "x", call<image::log10>},
    {"max", "a, b", call<max>},
    {"mean", "x", call<mean>},
    {"min", "a, b", call<min>},
    {"normalize", "x, lo, hi", call<normalize>},
    {"real", "z", call<real>},
    {"rectify", "x", call<rectify>},
    {"shift", "x, dr, dc", call<shift>},
    {"sqrt", "x", call<image::sqrt>},
    {"square", "x", call<square>},
    {"sum", "x", call<sum>},
    {"where", "c, a, b", call<where>},
});

}  // namespace

std::span<const Function> functions() { return all; }

}  // namespace halocorr::calc
