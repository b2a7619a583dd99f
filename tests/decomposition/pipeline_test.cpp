#include "decomposition/pipeline.hpp"

#include <cstring>
#include <numeric>

#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

namespace halocorr::test {
namespace {

enum class Stage : std::uint8_t { none, plan, read, compute, write, retire };

/// Unit u of the input holds u. Its result is the unit `reach` further on, which lies in the halo,
/// and the results are accumulated.
class Shift final : public TileWork {
 public:
  static constexpr Index reach = 40;

  [[nodiscard]] TileTraits traits() const override {
    return {.halo_units = reach, .least_piece_bytes = has_pieces ? width : 0};
  }

  [[nodiscard]] Footprint footprint(Device /*device*/, Index units) const override {
    return {{0, (units + reach) * width}, {units * width}, 100};
  }

  Jobs read(const Tile& tile) override {
    fail_in(Stage::plan);
    return {[this, tile] { fill(tile.units.begin, tile.inputs[1]); }};
  }

  /// They are much smaller than they may be, so that each buffer is used many times in a tile.
  [[nodiscard]] std::vector<InputPiece> pieces(const Tile& tile, Index most_bytes) const override {
    fail_in(Stage::plan);
    was_relayed = true;
    const Range held{0, tile.units.size() + reach};
    const Index step = std::min<Index>(61, most_bytes / width);
    std::vector<InputPiece> all;
    for (Index at = 0; at < held.end; at += step) {
      all.push_back({1, held.piece(at / step, step).scaled(width),
                     [this, first = tile.units.begin + at](Bytes to) { fill(first, to); }});
    }
    return all;
  }

  Arrival arrived(const Tile& tile) override {
    if (!input_end) return {tile.units};
    // It trickles in: sometimes nothing has come, and sometimes more than a tile.
    const Range units =
        tile.units.within({0, std::min(*input_end, tile.units.begin + 23 * (reads_++ % 4))});
    return {units, units.end == *input_end};
  }

  void compute(const Stream& stream, const Tile& tile) const override {
    fail_in(Stage::compute);
    EXPECT_EQ(tile.scratch.size(), 100);
    stream.copy(tile.outputs[0], tile.inputs[1].subspan(reach * width, tile.units.size() * width));
  }

  void write(const Tile& /*tile*/) const override { fail_in(Stage::write); }

  void retire(const Tile& tile) override {
    fail_in(Stage::retire);
    EXPECT_EQ(tile.inputs.empty(), was_relayed.load());
    const std::size_t before = results.size();
    results.resize(before + tile.units.size());
    std::memcpy(&results[before], tile.outputs[0].data(), tile.units.size() * width);
  }

  std::vector<Int128> checkpoint() override {
    return {std::reduce(results.begin(), results.end())};
  }

  std::optional<Index> input_end;
  Stage failing = Stage::none;
  bool has_pieces = false;
  mutable std::atomic<bool> was_relayed = false;
  std::vector<Index> results;

 private:
  static constexpr Index width = sizeof(Index);

  Index reads_ = 0;

  void fill(Index first, Bytes to) const {
    fail_in(Stage::read);
    std::vector<Index> values(to.size() / width);
    std::iota(values.begin(), values.end(), first);
    std::memcpy(to.data(), values.data(), to.size());
  }

  void fail_in(Stage stage) const {
    if (stage == failing) throw RunError("a stage failed");
  }
};

std::vector<Index> shifted_units(const Ranges& ranges) {
  std::vector<Index> units;
  for (const Range range : ranges) {
    for (Index unit = range.begin; unit < range.end; ++unit) units.push_back(unit + Shift::reach);
  }
  return units;
}

class PipelineTest : public OnEachDevice {
 protected:
  RankWork run(Communicator& ranks, Shift& work, const Schedule& schedule, Index memory,
               const Interruptions& interruptions = {}) {
    RankWork done;
    ranks.together([&] {
      Observer silent;
      const Placement placement = place_ranks(ranks, {GetParam(), 2, memory}, silent);
      done = Pipeline(ranks, placement, work, schedule, silent).run(interruptions);
    });
    return done;
  }
};

TEST_P(PipelineTest, RetiresEachUnitOnceAndInOrderWhateverTheTiles) {
  Communicator ranks;
  // The smallest cap leaves tiles shorter than their halo, and 2 units leave ranks idle.
  for (const Index memory : {900, 8000, 1 << 20}) {
    for (const Index units : {2, 3001}) {
      Shift work;
      const Schedule schedule{without({0, units}, {{100, 250}, {2990, 2995}})};
      const RankWork done = run(ranks, work, schedule, memory);
      EXPECT_EQ(work.results, shifted_units(share_of(schedule.ranges, ranks.rank(), ranks.size())));
      EXPECT_EQ(total_size(done.units), std::ssize(work.results));
    }
  }
}

TEST_P(PipelineTest, OnlyAGpuIsFedInPiecesAndTheyAllArrive) {
  Communicator alone(MPI_COMM_SELF);
  Shift work;
  work.has_pieces = true;
  // A relay saves memory only where several tiles are in flight, and small jobs get one.
  // The last tile is so short that its input would fit where the others have their results.
  const Schedule schedule{{{0, 400001}, {500000, 500001}}};
  run(alone, work, schedule, 100000);
  EXPECT_EQ(work.results, shifted_units(schedule.ranges));
  EXPECT_EQ(work.was_relayed, GetParam() == Device::gpu);

  work.failing = Stage::read;
  EXPECT_TRUE(fails([&] { run(alone, work, Schedule::all(Index{1} << 50), 100000); },
                    ExitStatus::failure, "a stage failed"));
}

TEST_P(PipelineTest, InputOfUnknownLengthEndsWhereItEnds) {
  Communicator alone(MPI_COMM_SELF);
  for (Index length = 0; length < 1000; length += length < 100 ? 8 : 331) {
    Shift work;
    work.input_end = length;
    run(alone, work, Schedule::until_end_of_input(), 8000);
    EXPECT_EQ(work.results, shifted_units({{0, length}}));
  }
}

TEST_P(PipelineTest, InputOfUnknownLengthCanBeStoppedWhileAReadIsOpen) {
  Communicator alone(MPI_COMM_SELF);
  for (int rounds = 0; rounds < 12; ++rounds) {
    Shift work;
    work.input_end = Index{1} << 40;
    int asked = 0;
    const RankWork done = run(alone, work, Schedule::until_end_of_input(), 8000,
                              {.wants_stop = [&] { return asked++ >= rounds; }});
    EXPECT_EQ(work.results, shifted_units({{0, done.amount}}));
  }
}

TEST_P(PipelineTest, FailureInAnyStageOfOneRankStopsAllLongBeforeTheirWorkEnds) {
  Communicator ranks;
  for (const Stage stage :
       {Stage::plan, Stage::read, Stage::compute, Stage::write, Stage::retire}) {
    Shift work;
    if (ranks.rank() == ranks.size() / 2) work.failing = stage;
    EXPECT_TRUE(fails([&] { run(ranks, work, Schedule::all(Index{1} << 50), 8000); },
                      ExitStatus::failure, "a stage failed"));
  }
}

TEST_P(PipelineTest, OneRanksWishStopsAllAndEachRecordsExactlyWhatItRetired) {
  Communicator ranks;
  Shift work;
  Progress last;
  const Interruptions interruptions{
      .recorded = {{0, 7}, {20, 30}},
      .checkpoint_seconds = 1e9,
      .wants_stop = [&] { return ranks.rank() == ranks.size() / 2 && work.results.size() > 500; },
      .store = [&](const Progress& progress) { last = progress; }};
  EXPECT_TRUE(run(ranks, work, Schedule::all(Index{1} << 30), 8000, interruptions).stopped);
  EXPECT_EQ(shifted_units(last.units), work.results);
  EXPECT_TRUE(last.sums == work.checkpoint());
  if (ranks.is_root()) {
    EXPECT_EQ(last.units.at(0), (Range{7, 20}));
  }
}

TEST_P(PipelineTest, FailureRecordsProgressUnlessItIsInDoubt) {
  Communicator alone(MPI_COMM_SELF);
  for (const Stage stage : {Stage::write, Stage::retire, Stage::none}) {
    Shift work;
    work.failing = stage;
    int records = 0;
    const auto store = [&](const Progress& /*progress*/) {
      ++records;
      throw RunError("a stage failed");
    };
    EXPECT_TRUE(
        fails([&] { run(alone, work, Schedule::all(Index{1} << 50), 8000, {.store = store}); },
              ExitStatus::failure, "a stage failed"));
    // Nothing follows a half-added tile, or a sync that failed.
    EXPECT_EQ(records, stage == Stage::retire ? 0 : 1);
  }
}

INSTANTIATE_TEST_SUITE_P(On, PipelineTest, each_device(), device_name);

}  // namespace
}  // namespace halocorr::test
