#include "kernels/simulation/cube.hpp"

#include <array>
#include <utility>

#include "kernels/common/samples.hpp"
#include "kernels/simulation/random.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {
namespace {

enum CubePurpose : std::uint8_t { directions, amplitudes, noise_values, hole_places, plane_gains };

/// The light's field is a sum of so many plane waves.
constexpr int waves = 24;

/// In radians for each pixel, at the shortest wavelength. The speckles have twice that, which is
/// 0.6 of what the pixels can hold.
constexpr double highest_frequency = 0.3 * std::numbers::pi;

/// Adds a row of speckles that are `spread` times their size at the shortest wavelength.
void add_star(const CubeModel& model, Index exposure, double spread, Index row,
              std::span<double> values) {
  const RandomSequence direction(model.seed, directions);
  const RandomSequence amplitude(model.seed, amplitudes);
  const double down = (static_cast<double>(row) - model.centre_row) / spread;
  std::array<std::complex<double>, waves> phasors;
  std::array<std::complex<double>, waves> steps;
  for (Index i = 0; i < waves; ++i) {
    const Index wave = exposure * waves + i;
    const auto k = std::polar(highest_frequency * std::sqrt(direction.uniform(2 * wave)),
                              2 * std::numbers::pi * direction.uniform(2 * wave + 1));
    phasors[i] = std::complex<double>(amplitude.speckle(wave)) *
                 std::polar(1.0, k.real() * down - k.imag() * model.centre_col / spread);
    steps[i] = std::polar(1.0, k.imag() / spread);
  }
  const double halo = static_cast<double>(std::max(model.field.rows, model.field.cols)) / 8 + 4;
  for (std::size_t col = 0; col < values.size(); ++col) {
    std::complex<double> light;
    for (Index i = 0; i < waves; ++i) light += std::exchange(phasors[i], phasors[i] * steps[i]);
    const double across = (static_cast<double>(col) - model.centre_col) / spread;
    const double fading = 1 + (down * down + across * across) / (halo * halo);
    values[col] += std::norm(light) / (waves * fading * spread * spread);
  }
}

void add_companion(const Companion& companion, double spread, Index row, std::span<double> values) {
  const double width = 1.2 * spread;
  for (std::size_t col = 0; col < values.size(); ++col) {
    const double distance = std::hypot(static_cast<double>(row) - companion.row,
                                       static_cast<double>(col) - companion.col);
    values[col] += companion.peak * std::exp(-distance * distance / (2 * width * width));
  }
}

}  // namespace

void simulate_cube(const Stream& stream, const CubeModel& model, Index first_row,
                   View2D<float> out) {
  const double shortest = std::ranges::min(model.wavelengths);
  const Index planes = std::ssize(model.wavelengths);
  const RandomSequence noise(model.seed, noise_values);
  const RandomSequence holes(model.seed, hole_places);
  const RandomSequence gains(model.seed, plane_gains);
  stream.workers().for_each(out.shape.rows, [&](Index line) {
    const Index tall_row = first_row + line;
    const Index row = tall_row % model.field.rows;
    const Index plane = tall_row / model.field.rows;
    const double spread = model.wavelengths[plane % planes] / shortest;
    std::vector<double> values(out.shape.cols);
    add_star(model, plane / planes, spread, row, values);
    if (model.companion) add_companion(*model.companion, spread, row, values);
    const double gain = 1 + model.flux_jitter * std::numbers::sqrt2 * gains.speckle(plane).real();
    for (Index col = 0; col < out.shape.cols; ++col) {
      values[col] *= gain;
      const Index pixel = tall_row * out.shape.cols + col;
      if (model.noise > 0)
        values[col] += model.noise * std::numbers::sqrt2 * noise.speckle(pixel).real();
      out(line, col) =
          holes.uniform(pixel) < model.holes ? not_a_number : static_cast<float>(values[col]);
    }
  });
}

}  // namespace halocorr
