#include <numbers>

#include "tests/kernels/image_harness.hpp"

namespace halocorr::test {
namespace {

using namespace image;

/// From the definition, one axis at a time.
Numbers plain_dft(Numbers values, Shape shape, double sign) {
  for (const auto& [length, stride] : {std::pair(shape.cols, Index{1}), {shape.rows, shape.cols}}) {
    const Numbers before = values;
    for (Index i = 0; i < std::ssize(values); ++i) {
      const Index k = i / stride % length;
      values[i] = 0;
      for (Index n = 0; n < length; ++n) {
        const double turns = static_cast<double>(k * n % length) / static_cast<double>(length);
        values[i] +=
            before[i + (n - k) * stride] * std::polar(1.0, sign * 2 * std::numbers::pi * turns);
      }
    }
  }
  return values;
}

Numbers plain_roll(const Numbers& values, Shape shape, Index down, Index right) {
  Numbers rolled(values.size());
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index r = (i / shape.cols % shape.rows + down + 100 * shape.rows) % shape.rows;
    const Index c = (i % shape.cols + right + 100 * shape.cols) % shape.cols;
    rolled[round_down(i, shape.count()) + r * shape.cols + c] = values[i];
  }
  return rolled;
}

class Planes : public ImageTest {};

TEST_P(Planes, AttenuateTapersEachAxis) {
  const Expression ones = upload<float>(std::vector(20, 1.0), {4, 5});
  const auto outer = [](const std::vector<double>& rows, const std::vector<double>& cols) {
    Numbers products;
    for (const double r : rows) {
      for (const double c : cols) products.emplace_back(r * c);
    }
    return products;
  };
  const double t = 1.0 / 3;
  EXPECT_TRUE(near(computed(attenuate(ones, 1.9)), outer({.5, 1, 1, .5}, {.5, 1, 1, 1, .5}), 0));
  EXPECT_TRUE(near(computed(attenuate(ones, 9)),
                   outer({t, 2 * t, 2 * t, t}, {t, 2 * t, 1, 2 * t, t}), 1e-15));
  EXPECT_TRUE(near(computed(attenuate(ones, 0)), Numbers(20, 1), 0));
}

TEST_P(Planes, TransformsMatchTheDefinition) {
  for (const Shape shape : shapes) {
    const Numbers values = complex_noise(2 * shape.count(), 6);
    const Expression x = upload<Single>(values, shape, 2);
    const auto count = static_cast<double>(shape.count());
    EXPECT_TRUE(near(computed(fft2(x)), plain_dft(values, shape, -1), 1e-11));
    EXPECT_TRUE(near(computed(ifft2(x) * count), plain_dft(values, shape, 1), 1e-11));
    EXPECT_TRUE(near(computed(ifft2(fft2(x)) + fft2(x) - fft2(x)), values, 1e-12));
  }
}

TEST_P(Planes, WholeShiftsAreRollsAndIfftshiftUndoesFftshift) {
  for (const Shape shape : shapes) {
    const auto reals = noise(2 * shape.count(), 7, true);
    for (const Numbers& values :
         {Numbers(reals.begin(), reals.end()), complex_noise(2 * shape.count(), 7)}) {
      const Expression z = upload<Number>(values, shape, 2);
      const Expression x = values[0].imag() == 0 ? real(z) : z;
      EXPECT_TRUE(near(computed(shift(x, 3, -40)), plain_roll(values, shape, 3, -40), 0));
      EXPECT_TRUE(near(computed(fftshift(x)),
                       plain_roll(values, shape, shape.rows / 2, shape.cols / 2), 0));
      EXPECT_TRUE(near(computed(ifftshift(fftshift(x))), values, 0));
    }
  }
}

TEST_P(Planes, AFractionalShiftMovesAWave) {
  for (const Shape shape : {Shape{9, 14}, Shape{16, 11}}) {
    const auto wave = [&](double down, double right) {
      std::vector<double> values;
      for (int r = 0; r < shape.rows; ++r) {
        for (int c = 0; c < shape.cols; ++c) {
          values.push_back(std::cos(2 * std::numbers::pi *
                                    (4 * (r - down) / static_cast<double>(shape.rows) -
                                     5 * (c - right) / static_cast<double>(shape.cols))));
        }
      }
      return values;
    };
    const Expression moved = shift(upload<double>(wave(0, 0), shape), 0.3, -21.75);
    const auto expected = wave(0.3, -21.75);
    EXPECT_FALSE(moved.is_complex());
    EXPECT_TRUE(near(computed(moved), {expected.begin(), expected.end()}, 1e-12));
  }
}

INSTANTIATE_TEST_SUITE_P(On, Planes, each_device(), device_name);

}  // namespace
}  // namespace halocorr::test
