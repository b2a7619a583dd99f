#include "decomposition/slot.hpp"

namespace halocorr {
namespace {

constexpr Index alignment = 256;

Bytes part(const Buffer& memory, Range range) {
  return memory.bytes().subspan(range.begin, range.size());
}

}  // namespace

SlotLayout::SlotLayout(const Footprint& footprint) {
  Index next = 0;
  const auto place = [&](Index size) {
    const Range range{next, next + size};
    next = round_up(range.end, alignment);
    return range;
  };
  for (const Index size : footprint.inputs) inputs_.push_back(place(size));
  outputs_begin_ = next;
  for (const Index size : footprint.outputs) outputs_.push_back(place(size));
  scratch_ = place(footprint.scratch);
}

Index SlotLayout::host_bytes(Device device) const {
  return device == Device::gpu ? scratch_.begin : scratch_.end;
}

Index SlotLayout::gpu_bytes(Device device) const {
  return device == Device::gpu ? scratch_.end : 0;
}

Bytes SlotLayout::all_inputs(const Buffer& memory) const {
  return part(memory, {0, outputs_begin_});
}

Bytes SlotLayout::all_outputs(const Buffer& memory) const {
  return part(memory, {outputs_begin_, scratch_.begin});
}

Tile SlotLayout::tile(Range units, const Buffer& memory) const {
  Tile tile{.units = units};
  for (const Range range : inputs_) tile.inputs.push_back(part(memory, range));
  for (const Range range : outputs_) tile.outputs.push_back(part(memory, range));
  if (scratch_.end <= memory.size()) tile.scratch = part(memory, scratch_);
  return tile;
}

Slot::Slot(TileWork& work, const Placement& placement, Index tile_units, ThreadPool& workers)
    : work_(work),
      placement_(placement),
      workers_(workers),
      layout_(work.footprint(placement.device, tile_units)),
      host_(Memory::host, layout_.host_bytes(placement.device)),
      gpu_(Memory::gpu, layout_.gpu_bytes(placement.device)),
      stream_(placement.device == Device::gpu ? Stream::on_gpu() : Stream(workers)) {}

void Slot::assign(Range units) {
  layout_ = SlotLayout(work_.footprint(placement_.device, units.size()));
  tile_ = layout_.tile(units, host_);
}

Arrival Slot::read(const Jobs& jobs, BusyClock& clock) {
  workers_.for_each(std::ssize(jobs), [&](Index i) {
    const BusyClock::Span span(clock);
    jobs[i]();
  });
  const Arrival arrival = work_.arrived(tile_);
  tile_.units = arrival.units;
  return arrival;
}

void Slot::compute(BusyClock& cpu_clock) {
  if (placement_.device == Device::cpu) {
    const BusyClock::Span span(cpu_clock);
    work_.compute(stream_, tile_);
    return;
  }
  gpu::select(placement_.gpu);
  // Not before the first tile is read: most of the cost is in touching fresh pages, and the readers
  // do that on many cores.
  host_.pin();
  marks_[0].record(stream_);
  stream_.copy(layout_.all_inputs(gpu_), layout_.all_inputs(host_));
  marks_[1].record(stream_);
  work_.compute(stream_, layout_.tile(tile_.units, gpu_));
  marks_[2].record(stream_);
  stream_.copy(layout_.all_outputs(host_), layout_.all_outputs(gpu_));
  marks_[3].record(stream_);
  stream_.synchronize();
}

void Slot::add_gpu_times(StageTimes& times) const {
  if (placement_.device == Device::cpu) return;
  times.upload += marks_[1].seconds_since(marks_[0]);
  times.kernel += marks_[2].seconds_since(marks_[1]);
  times.download += marks_[3].seconds_since(marks_[2]);
}

}  // namespace halocorr
