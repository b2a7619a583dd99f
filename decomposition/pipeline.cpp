// Each tile in flight has a slot, and a thread that takes it through the stages. Reading and CPU
// kernels are jobs for the rank's workers, first come first served, which staggers the tiles. The
// calling thread starts and retires tiles and keeps in touch with the other ranks.

#include "decomposition/pipeline.hpp"

#include <deque>

#include "decomposition/slot.hpp"

namespace halocorr {
namespace {

constexpr std::chrono::milliseconds poll_interval{20};

/// Hands out a rank's ranges a tile at a time.
class TileQueue {
 public:
  TileQueue(const Ranges& ranges, Index tile_units)
      : ranges_(ranges.begin(), ranges.end()), tile_units_(tile_units) {}

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  void clear() { ranges_.clear(); }
  void restart_at(Index unit) { ranges_.front().begin = unit; }

  Range pop() {
    const Range tile = ranges_.front().piece(0, tile_units_);
    ranges_.front().begin = tile.end;
    if (ranges_.front().empty()) ranges_.pop_front();
    return tile;
  }

 private:
  std::deque<Range> ranges_;
  Index tile_units_;
};

/// A rank's tiles in flight.
class Conveyor {
 public:
  Conveyor(TileWork& work, const Placement& placement, const TilePlan& plan, const Schedule& share,
           Checkpoints& checkpoints)
      : work_(work),
        checkpoints_(checkpoints),
        placement_(placement),
        plan_(plan),
        open_ended_(share.open_ended),
        queue_(share.ranges, plan.tile_units),
        workers_(count_workers(work, placement.device, plan)),
        carriers_(plan.slots) {}

  [[nodiscard]] bool finished() const { return queue_.empty() && flights_.empty(); }
  [[nodiscard]] Index amount_done() const { return done_.amount; }

  /// Starts no more tiles, once there has been one: so that every attempt gets further.
  void stop() {
    if (started_ > 0) queue_.clear();
  }

  /// Starts a tile if one can start, or else retires one that ends within the polling interval.
  void advance() {
    const bool has_room = !queue_.empty() && std::ssize(flights_) < plan_.slots;
    if (has_room && !last_read_.valid()) {
      start();
    } else if (has_room && !is_ready(flights_.front().done, {})) {
      if (is_ready(last_read_, poll_interval)) note_arrival();
    } else if (is_ready(flights_.front().done, poll_interval)) {
      retire();
    }
  }

  [[nodiscard]] RankWork summary() const {
    RankWork summary = done_;
    summary.busy.read = reading_.seconds();
    summary.busy.kernel += computing_.seconds();
    summary.busy.write = writing_.seconds();
    return summary;
  }

 private:
  struct Flight {
    Slot* slot;
    std::future<void> done;
  };

  template <typename Future>
  static bool is_ready(const Future& future, std::chrono::milliseconds patience) {
    return future.wait_for(patience) == std::future_status::ready;
  }

  void start() {
    // Slots are made as they are first needed, while the earlier ones are already at work.
    if (std::ssize(slots_) < plan_.slots) {
      slots_.emplace_back(work_, placement_, plan_.tile_units, workers_);
    }
    Slot& slot = slots_[started_++ % plan_.slots];
    slot.assign(queue_.pop());

    const BusyClock::Span span(reading_);
    const auto arrival = std::make_shared<std::promise<Arrival>>();
    if (open_ended_) last_read_ = arrival->get_future();
    auto carry = [this, &slot, arrival, jobs = work_.read(slot.tile())]() mutable {
      arrival->set_value(slot.read(std::exchange(jobs, {}), reading_));
      if (slot.tile().units.empty()) return;
      slot.compute(computing_);
      const BusyClock::Span writing(writing_);
      work_.write(slot.tile());
    };
    flights_.push_back({&slot, carriers_.submit(std::move(carry))});
  }

  void note_arrival() {
    const Arrival arrival = last_read_.get();
    queue_.restart_at(arrival.units.end);
    if (arrival.is_last) queue_.clear();
  }

  void retire() {
    Flight flight = std::move(flights_.front());
    flights_.pop_front();
    flight.done.get();
    if (flights_.empty() && last_read_.valid()) note_arrival();
    const Tile& tile = flight.slot->tile();
    if (tile.units.empty()) return;
    flight.slot->add_gpu_times(done_.busy);
    const Stopwatch retiring;
    checkpoints_.retire(tile);
    done_.busy.reduce += retiring.seconds();
    done_.tiles += 1;
    done_.units += tile.units.size();
    done_.amount += work_.amount(tile.units);
  }

  TileWork& work_;
  Checkpoints& checkpoints_;
  const Placement& placement_;
  TilePlan plan_;
  bool open_ended_;
  TileQueue queue_;
  Index started_ = 0;
  RankWork done_;
  BusyClock reading_;
  BusyClock computing_;
  BusyClock writing_;
  std::future<Arrival> last_read_;  ///< Of open-ended input, until its outcome is noted.
  ThreadPool workers_;
  std::deque<Slot> slots_;
  std::deque<Flight> flights_;
  ThreadPool carriers_;  ///< Last, so that after a failure its threads end before all they use.
};

Index amount_of(const TileWork& work, const Schedule& schedule) {
  Index amount = 0;
  for (const Range range : schedule.ranges) amount += schedule.open_ended ? 0 : work.amount(range);
  return amount;
}

}  // namespace

Pipeline::Pipeline(Communicator& ranks, const Placement& placement, TileWork& work,
                   const Schedule& schedule, Observer& observer)
    : ranks_(ranks),
      placement_(placement),
      work_(work),
      observer_(observer),
      total_(amount_of(work, schedule)),
      schedule_(schedule),
      plan_(plan_tiles(work, placement,
                       total_size(share_of(schedule.ranges, ranks.rank(), ranks.size())),
                       observer)) {
  if (schedule.open_ended && ranks.size() > 1) {
    throw InputError("input of unknown length cannot be shared among ranks. Run on one rank.");
  }
}

RankWork Pipeline::run(const Interruptions& interruptions) {
  Checkpoints checkpoints(work_, interruptions);
  try {
    return convey(interruptions, checkpoints);
  } catch (...) {
    // Bad input must be changed, and then nothing can be continued.
    if (as_error(std::current_exception()).status() != ExitStatus::bad_input) checkpoints.salvage();
    ranks_.want_stop(false);
    throw;
  }
}

RankWork Pipeline::convey(const Interruptions& interruptions, Checkpoints& checkpoints) {
  Schedule left{{}, schedule_.open_ended};
  for (const Range range : schedule_.ranges)
    std::ranges::copy(without(range, interruptions.recorded), std::back_inserter(left.ranges));
  const Schedule share{share_of(left.ranges, ranks_.rank(), ranks_.size()), left.open_ended};
  const Index amount_left = amount_of(work_, left);
  const auto report = [&](Index done) { observer_.progress(done, amount_left); };
  const auto attend = [&] {
    checkpoints.keep_up();
    const bool wanted = interruptions.wants_stop();
    ranks_.want_stop(wanted);
    return wanted || ranks_.any_wants_stop();
  };

  report(0);
  Conveyor conveyor(work_, placement_, plan_, share, checkpoints);
  bool stopping = false;
  while (!conveyor.finished()) {
    conveyor.advance();
    if (attend()) stopping = true;
    if (stopping) conveyor.stop();
    if (const auto done = ranks_.poll(conveyor.amount_done())) report(*done);
  }
  // Before the wait, since a kill may follow the request.
  if (stopping) checkpoints.record();

  RankWork summary = conveyor.summary();
  const Stopwatch waiting;
  Index all_done = 0;
  ranks_.agree(summary.amount, [&](Index done) {
    report(all_done = done);
    if (attend() && !std::exchange(stopping, true)) checkpoints.record();
  });
  summary.busy.wait = waiting.seconds();
  summary.stopped = all_done < amount_left;
  ranks_.want_stop(false);
  checkpoints.settle();
  ranks_.agree();
  return summary;
}

}  // namespace halocorr
