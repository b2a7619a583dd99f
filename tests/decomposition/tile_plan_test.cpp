#include "decomposition/tile_plan.hpp"

#include <random>

#include "tests/support/errors.hpp"

namespace halocorr::test {
namespace {

constexpr Index kib = 1024;
constexpr Index gib = kib * kib * kib;

/// Rows of `row_bytes` in and a part of that out, with a halo and an optional cache.
struct Rows final : TileWork {
  Rows(Index bytes, Index halo_rows, Index cache_bytes = 0)
      : row_bytes(bytes), halo(halo_rows), cache(cache_bytes) {}

  [[nodiscard]] TileTraits traits() const override {
    TileTraits traits{halo, chunk_rows, chunk_rows == 1};
    traits.least_piece_bytes = has_pieces ? row_bytes : 0;
    traits.keeps_halos = keeps_halos;
    traits.operations_per_unit = operations;
    return traits;
  }
  [[nodiscard]] Footprint footprint(Device /*device*/, Index units) const override {
    return {{(units + halo) * row_bytes}, {units * row_bytes / shrinkage}};
  }
  [[nodiscard]] Index own_bytes(Device /*device*/, Index /*units*/, int threads) const override {
    return cache + threads * kib;
  }
  void economise(Observer& /*observer*/) override { cache = 0; }
  void compute(const Stream& /*stream*/, const Tile& /*tile*/) const override {}

  Index row_bytes;
  Index halo;
  Index cache;
  Index chunk_rows = 1;
  Index shrinkage = 4;
  bool has_pieces = false;
  bool keeps_halos = false;
  double operations = 0;
};

TilePlan plan(Rows& work, std::optional<Index> cap, Index free = 64 * gib, Index units = 100000) {
  Observer silent;
  return plan_tiles(work, {Device::gpu, 0, "", 16, cap, free, free}, units, silent);
}

TEST(TilePlan, NeverExceedsTheCap) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Rows work(kib << random() % 10, static_cast<Index>(random() % 50));
    const Index cap = ((work.halo + 2) * work.row_bytes + kib) << random() % 8;
    const TilePlan chosen = plan(work, cap);
    const Index rows = chosen.tile_units;
    ASSERT_GE(rows, 1);
    ASSERT_LE(chosen.slots * (5 * rows + 4 * work.halo) * work.row_bytes / 4 + chosen.threads * kib,
              cap);
  }
}

TEST(TilePlan, OverlapsTilesAndUsesTheSameMemoryForTenTimesTheWork) {
  Rows work(256 * kib, 4);
  const TilePlan small = plan(work, {}, 64 * gib, 10000);
  EXPECT_GE(small.slots, 3);
  EXPECT_EQ(small.host_bytes, plan(work, {}, 64 * gib, 100000).host_bytes);
}

TEST(TilePlan, InputIsRelayedWhereThatSavesHostMemory) {
  Rows work(5 * kib * kib, 4);
  const TilePlan whole = plan(work, {});
  EXPECT_EQ(whole.piece_bytes, 0);
  work.has_pieces = true;
  const TilePlan relayed = plan(work, {});
  EXPECT_EQ(relayed.piece_bytes, work.row_bytes);
  EXPECT_EQ(relayed.tile_units, whole.tile_units);
  EXPECT_LT(relayed.host_bytes, whole.host_bytes / 2);
  EXPECT_EQ(plan(work, {}, 64 * gib, 2).piece_bytes, 0);
}

TEST(TilePlan, RelayedTilesWithATinyOutputAreLargerInLessHostMemory) {
  Rows work(256 * kib, 0);
  work.shrinkage = 1000;
  const TilePlan whole = plan(work, {});
  work.has_pieces = true;
  const TilePlan relayed = plan(work, {});
  EXPECT_GT(relayed.tile_units, 3 * whole.tile_units);
  EXPECT_LT(relayed.host_bytes, whole.host_bytes);
  work.shrinkage = 100;
  EXPECT_LE(plan(work, {}).tile_units, whole.tile_units);
}

TEST(TilePlan, TilesInFlightReachPastARowOfChunksWhereMemoryAllows) {
  Rows work(256 * kib, 4);
  const TilePlan plain = plan(work, {});
  work.chunk_rows = 512;
  const TilePlan chunked = plan(work, {});
  EXPECT_EQ(chunked.tile_units, plain.tile_units);
  EXPECT_GT((chunked.slots - 4) * chunked.tile_units, work.chunk_rows);
  EXPECT_EQ(plan(work, plain.host_bytes).slots, plain.slots);
}

TEST(TilePlan, OnlyPlainReadingForAGpuLeavesCoresToTheCarriers) {
  Rows work(kib, 0);
  for (const auto& [threads, workers] : {std::pair{1, 1}, {8, 8}, {14, 12}, {16, 12}, {64, 60}})
    EXPECT_EQ(count_workers(work, Device::gpu, {.threads = threads}), workers);
  EXPECT_EQ(count_workers(work, Device::cpu, {.threads = 16}), 16);
  work.chunk_rows = 512;
  EXPECT_EQ(count_workers(work, Device::gpu, {.threads = 16}), 16);
}

TEST(TilePlan, CapBelowOneTileIsRefusedWithTheSizeNeeded) {
  Rows work(4 * kib, 4);  // 20 KiB in, 1 out and 1 for a thread.
  EXPECT_TRUE(fails([&] { plan(work, 21 * kib); }, ExitStatus::bad_input, "needs 22KiB"));
  EXPECT_EQ(plan(work, 22 * kib).tile_units, 1);
}

TEST(TilePlan, DefaultCapGrowsToOneTileButNotPastFreeMemory) {
  Rows work(gib, 4);
  EXPECT_EQ(plan(work, {}, 8 * gib).tile_units, 1);
  EXPECT_LE(plan(work, {}, 64 * gib).host_bytes, 32 * gib);
  EXPECT_TRUE(fails([&] { plan(work, {}, 4 * gib); }, ExitStatus::failure, "free host memory"));
}

TEST(TilePlan, LongStackOverlapsItsStagesAndKeepsItsHalos) {
  Rows work(Index{200} * 21632 * 8, 30);
  work.keeps_halos = true;
  const TilePlan chosen = plan(work, {});
  EXPECT_GE(chosen.slots, 3);
  EXPECT_TRUE(chosen.keeps_halos);
  EXPECT_LE(plan(work, 2 * gib).host_bytes, 2 * gib);
}

TEST(TilePlan, CostlyRowsMakeShortTilesSoThatAStopIsPrompt) {
  Rows work(kib, 0);
  EXPECT_GT(plan(work, {}).tile_units, 1000);
  work.operations = 1e12;
  EXPECT_EQ(plan(work, {}).tile_units, 5);
}

TEST(TilePlan, CacheIsGivenUpOnlyWhenItDoesNotFit) {
  Rows work(kib, 0, gib);
  plan(work, {});
  EXPECT_EQ(work.cache, gib);
  EXPECT_LE(plan(work, gib / 2).host_bytes, gib / 2);
  EXPECT_EQ(work.cache, 0);
}

}  // namespace
}  // namespace halocorr::test
