// The searches of `match` against the definitions, evaluated in long double.

#include "kernels/match/match.hpp"

#include <array>
#include <cmath>
#include <random>

#include "runtime/transfer.hpp"
#include "tests/support/devices.hpp"

namespace halocorr::test {
namespace {

constexpr std::array metrics{Metric::reldiff, Metric::ssd, Metric::zncc};

struct Image {
  Shape shape;
  std::vector<double> samples = std::vector<double>(shape.count());

  double& at(Index row, Index col) { return samples.at(row * shape.cols + col); }

  void fill(Box box, double value) {
    for (Index row = box.rows.begin; row < box.rows.end; ++row)
      std::fill_n(&at(row, box.cols.begin), box.cols.size(), value);
  }

  [[nodiscard]] Image cut(Index row, Index col, Shape size) const {
    Image part{size};
    for (Index i = 0; i < size.rows; ++i)
      std::copy_n(&samples[(row + i) * shape.cols + col], size.cols, &part.at(i, 0));
    return part;
  }
};

Image random_image(Shape shape, unsigned seed, double low = -50, double high = 200) {
  std::mt19937 random(seed);
  Image image{shape};
  for (double& sample : image.samples) sample = std::uniform_real_distribution(low, high)(random);
  return image;
}

double defined_score(Metric metric, const std::vector<double>& p, const std::vector<double>& o) {
  using Wide = long double;
  const auto mean = [&](const auto& term) {
    Wide sum = 0;
    for (std::size_t i = 0; i < p.size(); ++i) sum += term(p[i], o[i]);
    return sum / static_cast<Wide>(p.size());
  };
  // Arithmetic on NaN is very slow in long double.
  if (std::ranges::any_of(p, [](double sample) { return std::isnan(sample); })) return NAN;
  Wide score = 0;
  if (metric == Metric::reldiff) {
    score = mean([](double a, double b) { return a == 0 && b == 0 ? 0 : std::abs((a - b) / a); });
  } else if (metric == Metric::ssd) {
    score = mean([](double a, double b) { return (a - b) * (a - b); });
  } else if (std::ranges::min(p) < std::ranges::max(p) &&
             std::ranges::min(o) < std::ranges::max(o)) {
    const Wide p0 = mean([](Wide a, Wide /*b*/) { return a; });
    const Wide o0 = mean([](Wide /*a*/, Wide b) { return b; });
    score = mean([&](Wide a, Wide b) { return (a - p0) * (b - o0); }) /
            std::sqrt(mean([&](Wide a, Wide /*b*/) { return (a - p0) * (a - p0); }) *
                      mean([&](Wide /*a*/, Wide b) { return (b - o0) * (b - o0); }));
  }
  return static_cast<double>(score);
}

Image defined_map(Metric metric, const Image& picture, const Image& object) {
  Image map{
      {picture.shape.rows - object.shape.rows + 1, picture.shape.cols - object.shape.cols + 1}};
  for (Index i = 0; i < map.shape.count(); ++i) {
    const Image window = picture.cut(i / map.shape.cols, i % map.shape.cols, object.shape);
    map.samples[i] = defined_score(metric, window.samples, object.samples);
  }
  return map;
}

struct Found final : HitSink {
  Wish wanted;
  std::vector<Hit> hits;
  std::vector<float> map;

  explicit Found(Wish wish) : wanted(wish) {}
  [[nodiscard]] std::optional<Wish> wish(Index /*object*/, Index /*row*/) const override {
    return wanted;
  }
  void take(Index /*object*/, std::span<const Hit> more) override {
    hits.insert(hits.end(), more.begin(), more.end());
  }
};

class Match : public OnEachDevice {
 protected:
  /// Each tile has buffers of exactly its size, so that a sanitizer sees any stray access.
  Found search(Metric metric, const Image& picture, const Image& object, Wish wish, bool with_map,
               Index tile_units = 1000) {
    ObjectSet objects(metric);
    objects.add(
        {std::as_bytes(std::span(object.samples)).data(), object.shape, {SampleType::float64}});
    Matcher matcher(objects, picture.shape);
    matcher.prepare(stream().device());
    const Buffer samples = upload(objects.samples());
    Found found(wish);
    found.map.resize(matcher.positions(0).count(), -7);
    const Index tile_rows = tile_units * matcher.unit_rows();
    for (Index i = 0; i < ceil_div(matcher.rows(), tile_rows); ++i) {
      const Range rows = Range{0, matcher.rows()}.piece(i, tile_rows);
      const Range band = matcher.with_halo(rows);
      const Image part = picture.cut(band.begin, 0, {band.size(), picture.shape.cols});
      const Buffer stored = upload(std::span(part.samples));
      const Range entries = rows.scaled(matcher.positions(0).cols);
      const std::span map = std::span(found.map).subspan(entries.begin, entries.size());
      const Buffer scores = upload(map);
      const std::vector<char> rubbish(matcher.scratch_bytes(rows.size()), 0x55);
      const Buffer scratch = upload(std::span(rubbish));
      matcher.search(stream(),
                     {rows,
                      {stored.data(), part.shape, {SampleType::float64}},
                      reinterpret_cast<const double*>(samples.data()),
                      std::vector(with_map ? 1 : 0, reinterpret_cast<float*>(scores.data())),
                      scratch.bytes()},
                     found);
      std::ranges::copy(download<float>(stream(), scores), map.begin());
    }
    return found;
  }

  /// The map, entry by entry; and the hits of a threshold that about 20 positions pass.
  void expect_as_defined(const Image& picture, const Image& object) {
    for (const Metric metric : metrics) {
      SCOPED_TRACE(name_of(metric));
      Image expected = defined_map(metric, picture, object);
      const Found found = search(metric, picture, object, {-HUGE_VAL}, true);
      std::vector<double> costs;
      for (std::size_t i = 0; i < found.map.size(); ++i) {
        const double score = expected.samples[i];
        if (std::isfinite(score)) costs.push_back(cost_of(metric, score));
        if (found.map[i] == static_cast<float>(score) ||
            (std::isnan(score) && std::isnan(found.map[i])))
          continue;
        ASSERT_NEAR(found.map[i], score, 1e-5 * std::abs(score) + 1e-15) << "at " << i;
      }
      if (costs.empty()) continue;
      std::ranges::sort(costs);
      double worst = costs[std::min<std::size_t>(20, costs.size() - 1)];
      worst += 1e-10 * std::abs(worst);
      const auto hits = search(metric, picture, object, {worst}, false).hits;
      EXPECT_EQ(std::ssize(hits), std::ranges::upper_bound(costs, worst) - costs.begin());
      for (const Hit& hit : hits)
        ASSERT_NEAR(hit.score, expected.at(hit.row, hit.col), 1e-12 * std::abs(hit.score) + 1e-15);
    }
  }

 private:
  template <typename T>
  Buffer upload(std::span<T> values) {
    return halocorr::upload(stream(), std::as_bytes(values));
  }
};

TEST_P(Match, ScoresAnExampleThatCanBeDoneByHand) {
  const Image picture{{3, 3}, {10, 5, 67, 23, 6, 5, 12, 10, 20}};
  const Image object{{3, 3}, {5, 14, 9, 20, 56, 2, 6, 10, 3}};
  EXPECT_NEAR(search(Metric::reldiff, picture, object, {2}, false).hits.at(0).score, 1.508826639748,
              1e-12);
  EXPECT_NEAR(search(Metric::reldiff_sum, picture, object, {14}, false).hits.at(0).score,
              9 * 1.508826639748, 1e-11);
}

TEST_P(Match, FollowsTheDefinitionsAtAwkwardSizes) {
  unsigned seed = 0;
  for (const auto& [picture, object] :
       std::initializer_list<std::pair<Shape, Shape>>{{{37, 131}, {1, 1}},
                                                      {{1, 3000}, {1, 70}},
                                                      {{3000, 1}, {70, 1}},
                                                      {{40, 57}, {40, 57}},
                                                      {{45, 60}, {40, 57}},
                                                      {{150, 530}, {3, 7}},
                                                      {{60, 150}, {17, 66}},
                                                      {{90, 50}, {33, 19}},
                                                      {{140, 160}, {130, 141}},
                                                      {{70, 300}, {2, 16}}}) {
    SCOPED_TRACE(++seed);
    expect_as_defined(random_image(picture, seed), random_image(object, 100 + seed));
  }
}

TEST_P(Match, LargeOffsetCostsNoAccuracy) {
  const Image picture = random_image({70, 90}, 1, 1e6, 1e6 + 1);
  expect_as_defined(picture, picture.cut(20, 30, {9, 12}));
}

TEST_P(Match, ZerosFlatAreasAndNaNFollowTheDefinitions) {
  Image picture = random_image({80, 140}, 2);
  picture.fill({{0, 20}, {0, 30}}, 0);
  picture.fill({{40, 70}, {100, 140}}, 0.1);
  picture.at(30, 60) = picture.at(79, 0) = NAN;
  picture.at(60, 40) = 0;
  for (const Index row : {0, 15, 55})
    expect_as_defined(picture, picture.cut(row, row == 55 ? 35 : 20, {8, 9}));
  expect_as_defined(picture, picture.cut(50, 110, {8, 9}));
}

TEST_P(Match, ExtremeSamplesSpoilNoOtherPosition) {
  Image picture = random_image({60, 150}, 3);
  picture.at(5, 5) = -3e38;
  picture.at(20, 40) = 1e-40;
  picture.at(40, 100) = HUGE_VAL;
  picture.at(50, 20) = 1e12;
  expect_as_defined(picture, random_image({6, 7}, 4));
  expect_as_defined(picture, picture.cut(18, 38, {6, 7}));
  expect_as_defined(random_image({60, 90}, 5, 0, 1e-50), random_image({6, 7}, 6, 0, 1e-50));
}

TEST_P(Match, TilesChangeNoBit) {
  const Image picture = random_image({300, 270}, 7);
  const Image object = random_image({9, 20}, 8);
  for (const Metric metric : metrics) {
    const Found whole = search(metric, picture, object, {-HUGE_VAL}, true);
    const Found tiled =
        search(metric, picture, object, {-HUGE_VAL}, true, metric == Metric::reldiff ? 37 : 1);
    EXPECT_TRUE(whole.map == tiled.map) << name_of(metric);
  }
}

TEST_P(Match, HandsOverMoreHitsThanFitAtOnceInOrder) {
  const Image picture = random_image({200, 400}, 9);
  const auto hits = search(Metric::ssd, picture, picture.cut(0, 0, {2, 2}), {HUGE_VAL}, false).hits;
  ASSERT_EQ(hits.size(), 199 * 399);
  for (Index i = 0; i < std::ssize(hits); ++i) ASSERT_EQ(hits[i].row * 399 + hits[i].col, i);
}

TEST_P(Match, AWishForTheBestKeepsThemAndFewOthers) {
  const Image picture = random_image({130, 210}, 10);
  const Image object = random_image({5, 8}, 11);
  for (const Metric metric : metrics) {
    std::vector<double> scores = defined_map(metric, picture, object).samples;
    std::ranges::sort(scores, {}, [&](double score) { return cost_of(metric, score); });
    auto hits = search(metric, picture, object, {HUGE_VAL, 10}, false).hits;
    std::ranges::sort(hits, {}, [&](const Hit& hit) { return cost_of(metric, hit.score); });
    EXPECT_LT(hits.size(), 50);
    for (int i = 0; i < 10; ++i) EXPECT_NEAR(hits.at(i).score, scores[i], 1e-12 * scores[i]);
  }
}

INSTANTIATE_TEST_SUITE_P(On, Match, each_device(), device_name);

}  // namespace
}  // namespace halocorr::test
