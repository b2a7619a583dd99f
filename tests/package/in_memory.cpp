// The coherence of two images in memory, and image operations on it, checked against formulas.

#include <cmath>
#include <complex>
#include <iostream>
#include <vector>

#include "kernels/coherence/coherence.hpp"
#include "kernels/image/calculator.hpp"
#include "runtime/thread_pool.hpp"

namespace {

using namespace halocorr;
using namespace halocorr::image;

using Slc = Image<std::complex<float>>;

RasterView view_of(const Slc& image) {
  return {reinterpret_cast<const std::byte*>(image.data()), image.shape(), {image.type()}};
}

Image<float> coherence_of(const Stream& stream, const Slc& reference, const Slc& secondary,
                          const CoherenceParameters& parameters) {
  validate(parameters);
  const Shape samples = reference.shape();
  const Shape cells{samples.rows / parameters.looks.rows, samples.cols / parameters.looks.cols};
  Image<float> coherence(stream.device(), cells);
  const Buffer scratch(stream.memory(),
                       coherence_scratch_bytes(stream.device(), parameters, samples));
  estimate_coherence(stream, {.reference = view_of(reference), .secondary = view_of(secondary)},
                     parameters, {.rows = {0, cells.rows}, .coherence = {coherence.data(), cells}},
                     scratch.bytes());
  stream.synchronize();  // Before the scratch memory goes.
  return coherence;
}

constexpr Shape shape{37, 53};
constexpr double fringe_rate = 0.4;  // Radians from one column to the next.

/// Over `width` columns of fringes.
double fringe_coherence(Index width) {
  const auto count = static_cast<double>(width);
  return std::sin(count * fringe_rate / 2) / (count * std::sin(fringe_rate / 2));
}

void expect(const char* what, double value, double expected) {
  if (std::abs(value - expected) <= 1e-5) return;
  throw std::runtime_error(what + (" is " + std::to_string(value)) + ", not " +
                           std::to_string(expected));
}

void check(const Stream& stream) {
  Calculator calculator(stream);
  Slc reference(stream.device(), shape);
  calculator.assign(reference, complex(3, 4));
  const Slc secondary = calculator.evaluate<std::complex<float>>(
      reference * exp(complex(0, fringe_rate * col(reference))));

  const Image<float> coherence = coherence_of(stream, reference, secondary, {.window = {5, 5}});
  const std::vector<float> pixels = coherence.download(stream);
  for (Index pixel = 0; pixel < shape.count(); ++pixel) {
    const Index column = pixel % shape.cols;
    const Index width = Range{column - 2, column + 3}.within({0, shape.cols}).size();
    expect("a pixel's coherence", pixels[pixel], fringe_coherence(width));
  }

  // The window shrinks at the edges: to 3 in the outermost columns, and to 4 in the next.
  const Statistics edges = calculator.statistics(
      where(coherence > amin(coherence) + 0.01, square(coherence / amax(coherence)), NAN));
  expect("the count of edge pixels", static_cast<double>(edges.count), 4 * shape.rows);
  expect("their mean", edges.mean,
         (1 + std::pow(fringe_coherence(4) / fringe_coherence(3), 2)) / 2);
  // Parseval's theorem.
  expect("the spectrum's power",
         calculator.value(mean(square(abs(fftshift(fft2(reference)))))) / shape.count(), 25);

  const Image<float> looked =
      coherence_of(stream, reference, secondary, {.looks = {2, 3}, .window = {3, 3}});
  expect("the least coherence with looks", calculator.value(amin(looked)), fringe_coherence(9));
  std::cout << name_of(stream.device()) << ": right\n";
}

}  // namespace

int main() {
  try {
    ThreadPool pool(2);
    check(Stream(pool));
    if (gpu::census().count > 0) check(Stream::on_gpu());
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
