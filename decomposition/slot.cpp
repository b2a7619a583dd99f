#include "decomposition/slot.hpp"

#include <stdexcept>

#include "runtime/transfer.hpp"

namespace halocorr {
namespace {

constexpr Index alignment = 256;

Bytes part(Bytes memory, Range range) { return memory.subspan(range.begin, range.size()); }

}  // namespace

SlotLayout::SlotLayout(const Footprint& footprint, bool shares, bool relayed) : relayed_(relayed) {
  Index next = 0;
  const auto place = [&](Index size) {
    const Range range{next, next + size};
    next = round_up(range.end, alignment);
    return range;
  };
  for (const Index size : footprint.outputs) outputs_.push_back(place(size));
  inputs_begin_ = next;
  for (const Index size : footprint.inputs) inputs_.push_back(place(size));
  scratch_ = place(shares ? 0 : footprint.scratch);
}

Index SlotLayout::host_bytes(Device device) const {
  if (device == Device::cpu) return scratch_.end;
  return relayed_ ? inputs_begin_ : scratch_.begin;
}

Index SlotLayout::gpu_bytes(Device device) const {
  return device == Device::gpu ? scratch_.end : 0;
}

Bytes SlotLayout::all_inputs(const Buffer& memory) const {
  return part(memory.bytes(), {inputs_begin_, scratch_.begin});
}

Bytes SlotLayout::all_outputs(const Buffer& memory) const {
  return part(memory.bytes(), {0, inputs_begin_});
}

Tile SlotLayout::tile(Range units, Bytes memory) const {
  Tile tile{.units = units};
  for (const Range range : outputs_) tile.outputs.push_back(part(memory, range));
  if (scratch_.begin > std::ssize(memory)) return tile;
  for (const Range range : inputs_) tile.inputs.push_back(part(memory, range));
  if (scratch_.end <= std::ssize(memory)) tile.scratch = part(memory, scratch_);
  return tile;
}

DeviceCommons::DeviceCommons(const TileWork& work, const Placement& placement, const TilePlan& plan)
    : constants(work.constants()) {
  const bool on_gpu = placement.device == Device::gpu;
  if (plan.shares_scratch) {
    workspace = Buffer(on_gpu ? Memory::gpu : Memory::host,
                       work.footprint(placement.device, plan.tile_units).scratch);
  }
  if (plan.piece_bytes > 0)
    relay.emplace(placement.gpu, count_workers(work, placement.device, plan), plan.piece_bytes);
  if (!on_gpu || constants.empty()) return;
  uploaded_constants = upload(Stream::on_gpu(), constants);
  constants = uploaded_constants.bytes();
}

Slot::Slot(TileWork& work, const Placement& placement, const TilePlan& plan, ThreadPool& workers,
           DeviceCommons& commons)
    : work_(work),
      placement_(placement),
      plan_(plan),
      workers_(workers),
      commons_(commons),
      layout_(work.footprint(placement.device, plan.tile_units), plan.shares_scratch,
              plan.piece_bytes > 0),
      host_(Memory::host, layout_.host_bytes(placement.device)),
      gpu_(Memory::gpu, layout_.gpu_bytes(placement.device)),
      stream_(placement.device == Device::gpu ? Stream::on_gpu() : Stream(workers)) {}

void Slot::assign(Range units, Slot* before) {
  const Device device = placement_.device;
  const Footprint footprint = work_.footprint(device, units.size());
  layout_ = SlotLayout(footprint, plan_.shares_scratch, plan_.piece_bytes > 0);
  if (layout_.host_bytes(device) > host_.size() || layout_.gpu_bytes(device) > gpu_.size() ||
      (plan_.shares_scratch && footprint.scratch > commons_.workspace.size())) {
    throw std::logic_error("a tile needs more memory than the larger one that was planned");
  }
  tile_ = layout_.tile(units, host_.bytes().first(layout_.host_bytes(device)));
  inputs_complete_ = {};
  for_next_ = inputs_complete_.get_future();
  taken_by_next_ = {};
  has_taken_ = {};
  if (!plan_.keeps_halos || before == nullptr || before->tile_.units.end != units.begin) return;
  tile_.follows = before->tile_.units;
  from_before_ = std::move(before->for_next_);
  before->taken_by_next_ = has_taken_.get_future();
}

bool Slot::is_lent(std::chrono::milliseconds patience) const {
  return taken_by_next_.valid() && taken_by_next_.wait_for(patience) != std::future_status::ready;
}

Jobs Slot::plan_reading() { return commons_.relay ? Jobs() : work_.read(tile_); }

void Slot::carry(const Jobs& jobs, const std::function<void(Arrival)>& arrived, BusyClock& reading,
                 BusyClock& computing) {
  try {
    workers_.for_each(std::ssize(jobs), [&](Index i) {
      const BusyClock::Span span(reading);
      jobs[i]();
    });
    if (commons_.relay) {
      commons_.relay->send(work_.pieces(tile_, plan_.piece_bytes),
                           layout_.tile(tile_.units, gpu_.bytes()).inputs, stream_, workers_,
                           reading);
    }
    const Arrival arrival = work_.arrived(tile_);
    // Only a live stream changes this. With kept halos the next tile is reading it.
    if (arrival.units != tile_.units) tile_.units = arrival.units;
    arrived(arrival);
    if (!tile_.units.empty()) compute(computing);
  } catch (...) {
    // Breaking these promises releases the neighbours that wait for this tile.
    inputs_complete_ = {};
    has_taken_ = {};
    throw;
  }
}

void Slot::compute(BusyClock& cpu_clock) {
  const bool on_gpu = placement_.device == Device::gpu;
  // The next tile may need this one's input on the device, even if this one is void.
  const bool is_void = !commons_.relay && work_.fill_if_void(tile_);
  was_timed_ = on_gpu && !is_void;
  if (is_void && !plan_.keeps_halos) return;
  if (on_gpu) {
    gpu::select(placement_.gpu);
    // Not before the first tile is read: most of the cost is in touching fresh pages, and the
    // readers do that on many cores.
    host_.pin();
    marks_[0].record(stream_);
  }
  const Tile on_device = on_gpu ? layout_.tile(tile_.units, gpu_.bytes()) : tile_;
  complete_inputs(on_device);
  if (is_void) return;
  if (on_gpu) marks_[1].record(stream_);
  run_kernels(on_device, cpu_clock);
  if (!on_gpu) return;
  marks_[2].record(stream_);
  stream_.copy(layout_.all_outputs(host_), layout_.all_outputs(gpu_));
  marks_[3].record(stream_);
  stream_.synchronize();
}

void Slot::complete_inputs(const Tile& on_device) {
  const bool on_gpu = placement_.device == Device::gpu;
  const bool uploads = on_gpu && !commons_.relay;
  if (tile_.follows) {
    const std::vector<Range> shared = work_.shared_input(*tile_.follows, tile_.units);
    for (std::size_t i = 0; uploads && i < shared.size(); ++i)
      stream_.copy(on_device.inputs[i].subspan(shared[i].size()),
                   tile_.inputs[i].subspan(shared[i].size()));
    const Handover before = from_before_.get();
    const auto keep = [&](Index i) {
      stream_.copy(on_device.inputs[i], before[i].subspan(shared[i].begin, shared[i].size()));
    };
    for (Index i = 0; on_gpu && i < std::ssize(shared); ++i) keep(i);
    if (!on_gpu) workers_.for_each(std::ssize(shared), keep);
  } else if (uploads) {
    stream_.copy(layout_.all_inputs(gpu_), layout_.all_inputs(host_));
  }
  if (!plan_.keeps_halos) return;
  stream_.synchronize();
  has_taken_.set_value();
  inputs_complete_.set_value(on_device.inputs);
}

void Slot::run_kernels(Tile on_device, BusyClock& cpu_clock) {
  on_device.constants = commons_.constants;
  std::unique_lock turn(commons_.workspace_turn, std::defer_lock);
  if (plan_.shares_scratch) {
    stream_.synchronize();
    turn.lock();
    on_device.scratch = commons_.workspace.bytes();
  }
  std::optional<BusyClock::Span> span;
  if (placement_.device == Device::cpu) span.emplace(cpu_clock);
  work_.compute(stream_, on_device);
  if (turn) stream_.synchronize();
}

void Slot::add_gpu_times(StageTimes& times) const {
  if (!was_timed_) return;
  times.upload += marks_[1].seconds_since(marks_[0]);
  times.kernel += marks_[2].seconds_since(marks_[1]);
  times.download += marks_[3].seconds_since(marks_[2]);
}

}  // namespace halocorr
