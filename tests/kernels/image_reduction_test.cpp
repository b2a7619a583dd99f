#include "tests/kernels/image_harness.hpp"

namespace halocorr::test {
namespace {

using namespace image;

class Reductions : public ImageTest {
 protected:
  Image<double> line(const std::vector<double>& values) {
    return upload<double>(values, {1, std::ssize(values)});
  }

  /// The sum, the mean, the least and the greatest.
  Numbers figures(const std::vector<double>& values) {
    const Expression x = line(values);
    Numbers found;
    for (const auto reduce : {sum, mean, amin, amax})
      found.emplace_back(calculator().value(reduce(x)));
    return found;
  }
};

TEST_P(Reductions, SkipNanAndKeepInfinities) {
  EXPECT_TRUE(near(figures({3, no_number, -1, 4}), {6, 2, -1, 4}, 0));
  EXPECT_TRUE(near(figures({no_number, no_number}), {0, no_number, no_number, no_number}, 0));
  EXPECT_TRUE(near(figures({1, inf}), {inf, inf, 1, inf}, 0));
  EXPECT_TRUE(near(figures({-inf}), {-inf, -inf, -inf, -inf}, 0));
  EXPECT_TRUE(near(figures({inf, 2, -inf}), {no_number, no_number, -inf, inf}, 0));
  const Expression z =
      upload<Number>(Numbers{{1, 2}, {5, no_number}, {no_number, 7}, {3, -4}}, {2, 2});
  EXPECT_EQ(calculator().value<Number>(mean(z)), Number(2, -1));
}

TEST_P(Reductions, SumsAreExactOverTheWholeRangeOfDoubles) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const int span = std::array{60, 200, 2090}.at(seed % 3);
    std::vector<double> values;
    for (int i = 0; i < 20000; ++i) {
      const int exponent = static_cast<int>(random() % span) - std::min(span * 2 / 3, 1070);
      values.push_back(std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), exponent));
      values.push_back(-values.back());
    }
    const double left_over = values[seed] * 0.7;
    values.push_back(left_over);
    std::ranges::shuffle(values, random);
    EXPECT_EQ(calculator().value(sum(line(values))), left_over) << "seed " << seed;
  }
}

TEST_P(Reductions, SumsAndMeansAreRoundedOnce) {
  EXPECT_EQ(figures({1, 0x1p-53})[0], 1.0);
  EXPECT_EQ(figures({1, 0x1p-53, 0x1p-900})[0], 1 + 0x1p-52);
  EXPECT_EQ(figures({0.1, 0.1, 0.1})[1], 0.1);
  EXPECT_TRUE(near(figures({-1.5e308, -1.5e308}), {-inf, -1.5e308, -1.5e308, -1.5e308}, 0));
}

TEST_P(Reductions, NormalizeMapsTheFiniteRange) {
  EXPECT_TRUE(near(computed(normalize(line({2, no_number, 10, -inf, 4}), 1, 5)),
                   {1, no_number, 5, -inf, 2}, 0));
  EXPECT_TRUE(near(computed(normalize(line({7, 7, no_number}), 1, 5)), {1, 1, no_number}, 0));
}

TEST_P(Reductions, StatisticsMatchPlainOnes) {
  for (const Index count : {2, 255, 1024, 3571, 200003}) {
    std::vector<double> values = noise(count, 9, count > 2);
    // Whole numbers tie, and fall on the edges of bins.
    for (double& value : values) value = count == 3571 ? std::round(value) : value + 1e6;
    const Statistics found = calculator().statistics(line(values));

    std::vector<double> finite = values;
    std::erase_if(finite, [](double value) { return !std::isfinite(value); });
    const auto [least, greatest] = std::ranges::minmax(finite);
    long double total = 0;
    long double squares = 0;
    std::vector<Index> counts(256);
    for (const double value : finite) total += value;
    const long double average = total / finite.size();
    for (const double value : finite) {
      squares += (value - average) * (value - average);
      const auto bin = std::ranges::upper_bound(found.edges, value) - found.edges.begin() - 1;
      ++counts.at(std::min<Index>(bin, 255));
    }
    EXPECT_EQ(found.count, std::ssize(finite));
    EXPECT_EQ(found.nodata, count - found.count);
    EXPECT_EQ(found.infinite, std::ranges::count(values, inf) + std::ranges::count(values, -inf));
    EXPECT_EQ(found.argmin, std::ranges::find(values, least) - values.begin());
    EXPECT_EQ(found.argmax, std::ranges::find(values, greatest) - values.begin());
    EXPECT_TRUE(near({found.min, found.max, found.sum, found.mean, found.std, found.edges.at(64)},
                     {least, greatest, double(total), double(average),
                      std::sqrt(double(squares / finite.size())), 0.75 * least + 0.25 * greatest},
                     1e-14));
    EXPECT_EQ(found.counts, counts);
  }
}

TEST_P(Reductions, ALoneValueBesideAnEdgeFindsItsBin) {
  for (const double low : {-0.3, 1e3, -1e5, 1.1e6, 1e8, -1e12}) {
    std::vector values{low, low + 1.1};
    const std::vector<double> edges = calculator().statistics(line(values)).edges;
    const double width = edges[1] - edges[0];
    for (int i = 0; i < 256 * 3; ++i) {
      // A GPU looks closely at all of a thread's values if one of them is next to an edge.
      values.resize(values.size() + 600, low + width / 2);
      const double edge = edges[1 + i % 255];
      const double distance = std::ldexp(width, -16 - i % 23);
      values.push_back(
          std::array{edge, std::nextafter(edge, -inf), edge - distance, edge + distance}[i % 4]);
    }
    std::vector<Index> counts(256);
    for (const double value : values)
      ++counts.at(std::min<Index>(std::ranges::upper_bound(edges, value) - edges.begin() - 1, 255));
    EXPECT_EQ(calculator().statistics(line(values)).counts, counts) << "from " << low;
  }
}

TEST_P(Reductions, StatisticsOfFlatEmptyAndExtremeImages) {
  const Statistics flat = calculator().statistics(line(std::vector(5000, 0.1)));
  EXPECT_TRUE(
      near({flat.mean, flat.std, flat.edges.front(), flat.edges.back()}, {0.1, 0, -0.4, 0.6}, 0));
  EXPECT_EQ(flat.argmax, 0);
  EXPECT_EQ(std::ranges::max(flat.counts), 5000);

  const Statistics empty = calculator().statistics(line({no_number, inf}));
  EXPECT_TRUE(near({empty.min, empty.sum, double(empty.nodata)}, {no_number, no_number, 2}, 0));
  EXPECT_TRUE(empty.counts.empty());

  for (const double size : {1.7e308, 1e-310}) {
    const Statistics wide = calculator().statistics(line({-size, size}));
    EXPECT_NEAR(wide.std / size, 1, 1e-12);
    EXPECT_EQ(wide.counts.front() * wide.counts.back(), 1);
  }
  EXPECT_EQ(calculator().statistics(line({1, 1 + 0x1p-52})).std, 0x1p-53);
}

TEST_P(Reductions, AnExtremeBeyondPixel2To24IsPlacedExactly) {
  Image<float> big(GetParam(), {4099, 4099});
  const Expression pixel = row(big) * 4099 + col(big);
  constexpr Index first = (1 << 24) + 1;
  calculator().assign(big, 1 + (pixel == first) + (pixel == first + 2000) - (pixel == first + 2));
  const Statistics found = calculator().statistics(big);
  EXPECT_EQ(found.argmax, first);
  EXPECT_EQ(found.argmin, first + 2);
  EXPECT_EQ(found.sum, 4099 * 4099 + 1);
}

INSTANTIATE_TEST_SUITE_P(On, Reductions, each_device(), device_name);

}  // namespace
}  // namespace halocorr::test
