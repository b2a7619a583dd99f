// Each tile in flight has a slot, and a thread that takes it through the stages. Reading and CPU
// kernels are jobs for the rank's workers, first come first served, which staggers the tiles. The
// calling thread starts and retires tiles and keeps in touch with the other ranks.

#include "decomposition/pipeline.hpp"

#include <deque>

#include "decomposition/slot.hpp"
#include "runtime/option_values.hpp"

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
  void restart_at(Index unit) {
    if (!empty()) ranges_.front().begin = unit;
  }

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
        commons_(work, placement, plan),
        workers_(count_workers(work, placement.device, plan)),
        carriers_(plan.slots) {}

  Conveyor(const Conveyor&) = delete;
  Conveyor& operator=(const Conveyor&) = delete;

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
      if (!next_slot().is_lent(poll_interval)) start();
    } else if (has_room && !is_ready(flights_.front().done, {})) {
      if (is_ready(last_read_, poll_interval)) note_arrival();
    } else if (is_ready(flights_.front().done, poll_interval)) {
      retire();
    }
  }

  [[nodiscard]] RankWork summary() const {
    RankWork summary = done_;
    summary.units = checkpoints_.finished();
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

  /// Slots are made as they are first needed, while the earlier ones are already at work.
  Slot& next_slot() {
    if (started_ == std::ssize(slots_) && started_ < plan_.slots)
      slots_.emplace_back(work_, placement_, plan_, workers_, commons_);
    return slots_[started_ % plan_.slots];
  }

  void start() {
    Slot& slot = next_slot();
    slot.assign(queue_.pop(), started_ == 0 ? nullptr : &slots_[(started_ - 1) % plan_.slots]);
    ++started_;

    const BusyClock::Span span(reading_);
    const auto arrival = std::make_shared<std::promise<Arrival>>();
    if (open_ended_) last_read_ = arrival->get_future();
    auto carry = [this, &slot, arrival, jobs = slot.plan_reading()]() mutable {
      slot.carry(
          std::exchange(jobs, {}), [&](Arrival came) { arrival->set_value(came); }, reading_,
          computing_);
      if (slot.tile().units.empty()) return;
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
  DeviceCommons commons_;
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
      total_(amount_of(work, schedule)),
      schedule_(schedule),
      plan_(plan_tiles(
          work, placement,
          total_size(schedule.is_own ? schedule.ranges
                                     : share_of(schedule.ranges, ranks.rank(), ranks.size())),
          observer)) {
  if (schedule.open_ended && ranks.size() > 1) {
    throw InputError("input of unknown length cannot be shared among ranks. Run on one rank.");
  }
}

Ranges Pipeline::own_share(const Ranges& recorded) const {
  Ranges left;
  for (const Range range : schedule_.ranges)
    std::ranges::copy(without(range, recorded), std::back_inserter(left));
  if (schedule_.is_own || ranks_.size() == 1) return left;
  // The root decides, because a rank that is short of memory has other traits.
  const std::vector rounds{count_rounds(work_.traits(), total_size(left), ranks_.size())};
  return dealt_share_of(left, ranks_.rank(), ranks_.size(), ranks_.broadcast_values(rounds)[0]);
}

RankWork Pipeline::run(const Interruptions& interruptions, Index done_before,
                       const std::function<void(Index)>& report) const {
  const Schedule share{own_share(interruptions.recorded), schedule_.open_ended};
  Checkpoints checkpoints(work_, interruptions);
  bool stopping = false;
  const auto attend = [&] {
    checkpoints.keep_up();
    const bool wanted = interruptions.wants_stop();
    ranks_.want_stop(wanted);
    stopping = stopping || wanted || ranks_.any_wants_stop();
  };
  try {
    Conveyor conveyor(work_, placement_, plan_, share, checkpoints);
    while (!conveyor.finished()) {
      conveyor.advance();
      attend();
      if (stopping) conveyor.stop();
      if (const auto done = ranks_.poll(done_before + conveyor.amount_done())) report(*done);
    }
    // Before the wait, since a kill may follow the request.
    if (stopping) checkpoints.record();
    RankWork summary = conveyor.summary();
    summary.stopped = !share.open_ended && total_size(summary.units) < total_size(share.ranges);
    if (!schedule_.is_own) {
      const Stopwatch waiting;
      ranks_.agree(done_before + summary.amount, [&](Index done) {
        report(done);
        const bool has_recorded = stopping;
        attend();
        if (stopping && !has_recorded) checkpoints.record();
      });
      summary.busy.wait = waiting.seconds();
      ranks_.want_stop(false);
    }
    checkpoints.settle();
    if (!schedule_.is_own) summary.stopped = ranks_.any(summary.stopped);
    return summary;
  } catch (...) {
    // Bad input must be changed, and then nothing can be continued.
    if (as_error(std::current_exception()).status() != ExitStatus::bad_input) checkpoints.salvage();
    ranks_.want_stop(false);
    throw;
  }
}

}  // namespace halocorr
