// What coherence means, on scenes small or regular enough to work out by hand.

#include <numbers>

#include "runtime/error.hpp"
#include "tests/kernels/coherence_harness.hpp"
#include "tests/support/devices.hpp"

namespace halocorr::test {
namespace {

const double nan = std::nan("");
constexpr Number i1{0, 1};

Scene one_row(const std::vector<Number>& reference, const std::vector<Number>& secondary) {
  const Shape shape{1, std::ssize(reference)};
  return {Grid<Number>(shape, reference), Grid<Number>(shape, secondary)};
}

Index count_nan(const Grid<double>& layer) {
  return std::ranges::count_if(layer.values, [](double value) { return std::isnan(value); });
}

class Coherence : public OnEachDevice {
 protected:
  Scene speckle(Shape shape) { return random_scene(random_, shape); }

  /// The kernel's layers, which must also agree with the reference.
  Layers run(const Scene& scene, const CoherenceParameters& parameters = {}) {
    Layers layers = run_kernel(stream(), scene, parameters);
    EXPECT_TRUE(agrees(layers, reference_coherence(scene, parameters)));
    return layers;
  }

 private:
  std::mt19937 random_{7};
};

TEST_P(Coherence, CellWorkedByHand) {
  // Z = 1 + 2 conj(i) = 1 - 2i, P = 5, Q = 2.
  const Layers layers = run(one_row({1, 2}, {1, i1}), {.looks = {1, 2}, .window = {1, 1}});
  EXPECT_NEAR(layers.coherence(0, 0), std::sqrt(0.5), 1e-6);
  EXPECT_EQ(layers.interferogram(0, 0), Number(0.5, -1));
  EXPECT_NEAR(layers.amplitude_reference(0, 0), std::sqrt(2.5), 1e-6);
  EXPECT_EQ(layers.amplitude_secondary(0, 0), 1);
}

TEST_P(Coherence, EvenWindowReachesFurtherAfterThePixelAndShrinksAtTheEdge) {
  const Layers layers = run(one_row({1, 1, 1}, {1, 1, -1}), {.window = {1, 2}});
  EXPECT_NEAR(layers.coherence(0, 0), 1, 1e-6);
  EXPECT_EQ(layers.coherence(0, 1), 0);
  EXPECT_NEAR(layers.coherence(0, 2), 1, 1e-6);
}

TEST_P(Coherence, FlatteningRemovesThePhaseThatIsGiven) {
  Scene scene = one_row({1, i1, -1}, {1, 1, 1});
  scene.phase = Grid<double>({1, 3}, {0, std::numbers::pi / 2, std::numbers::pi});
  const Layers layers = run(scene, {.looks = {1, 3}, .window = {1, 1}});
  EXPECT_NEAR(std::abs(layers.interferogram(0, 0) - 1.0), 0, 1e-6);
}

TEST_P(Coherence, MultipleOfTheSameImageNeverExceedsOne) {
  Scene scene = speckle({40, 300});
  for (const Number factor : {Number(1), Number(3), Number(0.3, -7.1)}) {
    std::ranges::transform(scene.reference.values, scene.secondary.values.begin(),
                           [&](Number value) { return value * factor; });
    for (const Shape looks : {Shape{1, 1}, Shape{3, 9}}) {
      const auto [least, most] = std::ranges::minmax(run(scene, {looks}).coherence.values);
      EXPECT_LE(most, 1);
      EXPECT_GT(least, 1 - 1e-5);
    }
  }
}

TEST_P(Coherence, NanInOneImageTakesTheSampleOutOfBoth) {
  // Were the reference's 100 left in its power sum, the answer would be 0.014.
  const Layers layers = run(one_row({1, 100, 1}, {1, nan, 1}), {.window = {1, 5}});
  EXPECT_NEAR(layers.coherence(0, 0), 1, 1e-6);
  EXPECT_TRUE(std::isnan(layers.coherence(0, 1)));
}

TEST_P(Coherence, NonFiniteSampleSpoilsItsOwnPixelAlone) {
  for (const Shape window : {Shape{5, 5}, Shape{21, 21}, Shape{45, 3}}) {
    Scene scene = speckle({70, 60});
    scene.reference(10, 10) = {1, nan};
    scene.secondary(30, 40) = {-HUGE_VAL, 0};
    const Layers layers = run(scene, {.window = window});
    EXPECT_EQ(count_nan(layers.coherence), 2);
    EXPECT_TRUE(std::isnan(layers.coherence(10, 10)) && std::isnan(layers.coherence(30, 40)));
  }
}

TEST_P(Coherence, BrightTargetLeavesPixelsOutsideItsWindowsUnchanged) {
  for (const Shape window : {Shape{5, 5}, Shape{21, 21}, Shape{41, 11}}) {
    Scene scene = speckle({120, 80});
    const Layers without = run(scene, {.window = window});
    const Box target{{20, 24}, {30, 34}};
    for (Index i = 0; i < 16; ++i) {  // 80 dB above the clutter.
      scene.reference(20 + i / 4, 30 + i % 4) = scene.secondary(20 + i / 4, 30 + i % 4) = 3e6;
    }
    const Layers with = run(scene, {.window = window});
    for (Index i = 0; i < with.coherence.shape.count(); ++i) {
      if (window_halo(window.rows).around(target.rows).contains(i / 80) &&
          window_halo(window.cols).around(target.cols).contains(i % 80)) {
        continue;
      }
      ASSERT_EQ(with.coherence.values[i], without.coherence.values[i]) << i;
    }
  }
}

TEST_P(Coherence, LongWindowsKeepClutterThatIsBelowTheRoundingOfATarget) {
  // Each clutter power is just under half a unit in the last place of the target's.
  for (const Shape shape : {Shape{255, 1}, Shape{1, 255}}) {
    Scene scene{Grid<Number>(shape, 0.999), Grid<Number>(shape, 0.999)};
    for (Index i = 1; i < 255; i += 2) scene.secondary.values[i] *= -1;
    scene.reference.values[0] = scene.secondary.values[0] = 4096;
    const double expected = 1 / (1 + 254 * 0.999 * 0.999 / (4096 * 4096));
    EXPECT_NEAR(run(scene, {.window = shape}).coherence.values[127], expected, 2e-6);
    EXPECT_NEAR(run(scene, {shape, {1, 1}}).coherence.values[0], expected, 2e-6);
  }
}

TEST_P(Coherence, AmplitudesFromTinyToHugeGiveTheSameAnswer) {
  const Scene scene = speckle({30, 40});
  const Layers expected = run(scene);
  // The speckle's own amplitude is about 2^8, so these reach past 1e-12 and 1e12.
  for (const auto& [a, b] : {std::pair{0x1p-49, 0x1p-49}, {0x1p33, 0x1p33}, {0x1p-49, 0x1p33}}) {
    Scene scaled = scene;
    for (Number& value : scaled.reference.values) value *= a;
    for (Number& value : scaled.secondary.values) value *= b;
    EXPECT_NEAR(run(scaled).coherence(15, 20), expected.coherence(15, 20), 1e-6);
  }
}

TEST_P(Coherence, PowerBeyondFloat32GivesNanRatherThanAWrongNumber) {
  const Layers layers =
      run_kernel(stream(), one_row({1e30, 1, 1, 1}, {1, 1, 1, 1}), {.window = {1, 3}});
  EXPECT_TRUE(std::isnan(layers.coherence(0, 1)));
  EXPECT_NEAR(layers.coherence(0, 2), 1, 1e-6);
}

TEST_P(Coherence, MaskValuesAreNotWeights) {
  Scene graded = speckle({30, 50});
  graded.mask = Grid<double>({30, 50});
  Scene binary = graded;
  for (std::size_t i = 0; i < graded.mask.values.size(); ++i) {
    graded.mask.values[i] = std::array{0, 10, 80, 255}.at(i * i / 7 % 4);
    binary.mask.values[i] = graded.mask.values[i] > 0 ? 1 : nan;
  }
  const Layers layers = run_kernel(stream(), graded, {}, {.mask = {SampleType::uint8}});
  EXPECT_TRUE(same_bits(layers, run(binary)));
  EXPECT_EQ(count_nan(layers.coherence), std::ranges::count(graded.mask.values, 0));
}

TEST_P(Coherence, NoDataIsNanInEveryLayerNeverZero) {
  const Layers layers = run(one_row({0, 0, 1, 1}, {1, 1, 1, 1}), {.looks = {1, 2}});
  EXPECT_TRUE(std::isnan(layers.coherence(0, 0)));
  EXPECT_TRUE(std::isnan(layers.interferogram(0, 0).real()));
  EXPECT_TRUE(std::isnan(layers.interferogram(0, 0).imag()));
  EXPECT_TRUE(std::isnan(layers.amplitude_reference(0, 0)));
  EXPECT_TRUE(std::isnan(layers.amplitude_secondary(0, 0)));
}

TEST_P(Coherence, SlantedZeroBorderStaysVoidAndNoiseBesideItStaysLow) {
  Scene scene = speckle({180, 270});
  scene.secondary = speckle({180, 270}).reference;
  for (Index row = 0; row < 180; ++row) std::fill_n(&scene.secondary(row, 0), row + 2, 0);

  const Layers sliding = run(scene);
  for (Index i = 0; i < sliding.coherence.shape.count(); ++i) {
    ASSERT_EQ(std::isnan(sliding.coherence.values[i]), i % 270 < i / 270 + 2) << i;
  }
  const auto highest = [&](double min_valid) {
    const Layers cells = run(scene, {{5, 9}, {1, 1}, min_valid});
    return std::accumulate(cells.coherence.values.begin(), cells.coherence.values.end(), 0.0,
                           [](double a, double b) { return std::fmax(a, b); });
  };
  EXPECT_LT(highest(0.5), 0.6);
  EXPECT_GT(highest(0), 0.99) << "the scene has no sliver of a cell to guard against";
}

TEST_P(Coherence, ZeroRealPartZeroPhaseAndLoneZerosAreData) {
  const Layers layers =
      run(one_row({i1, i1, 2, 2, 0, 3, 0}, {i1, i1, 2, 2, 1, 0, 1}), {.window = {1, 3}});
  EXPECT_EQ(count_nan(layers.coherence), 0);
  EXPECT_EQ(layers.interferogram(0, 0), 1.0);
  EXPECT_EQ(layers.amplitude_reference(0, 4), 0);
}

TEST_P(Coherence, ZerosAtTheEndOfOneRowAndTheStartOfTheNextAreNotARun) {
  Scene scene = speckle({2, 4});
  scene.reference(0, 3) = scene.reference(1, 0) = 0;
  EXPECT_EQ(count_nan(run(scene).coherence), 0);
}

TEST_P(Coherence, MinValidKeepsACellWithExactlyThatFraction) {
  Scene scene = speckle({1, 30});
  std::fill_n(scene.reference.values.begin(), 27, nan);
  EXPECT_EQ(count_nan(run(scene, {{1, 30}, {1, 1}, 0.1}).coherence), 0);
  EXPECT_EQ(count_nan(run(scene, {{1, 30}, {1, 1}, 0.11}).coherence), 1);
}

TEST_P(Coherence, DeclaredNoDataMustMatchTheWholeSample) {
  const Scene scene = one_row({-9, {-9, 1}, 0, 1}, {1, 1, 1, 1});
  const auto voids = [&](double declared) {
    const Encoding encoding{SampleType::cint16, false, {true, declared, 0}};
    return count_nan(run_kernel(stream(), scene, {}, {.reference = encoding}).coherence);
  };
  EXPECT_EQ(voids(-9), 1);
  EXPECT_EQ(voids(0), 0);
}

TEST_P(Coherence, ZeroWindowIsRefused) {
  EXPECT_THROW(estimate_coherence(stream(), {}, {.window = {0, 5}}, {}, {}), InputError);
}

INSTANTIATE_TEST_SUITE_P(On, Coherence, each_device(), device_name);

}  // namespace
}  // namespace halocorr::test
