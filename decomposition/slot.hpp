#pragma once

#include <array>

#include "decomposition/placement.hpp"
#include "decomposition/stage_times.hpp"
#include "decomposition/tile_work.hpp"

namespace halocorr {

/// A tile's buffers as parts of one allocation: the inputs, the outputs, then the scratch. So one
/// copy uploads a tile and one downloads it.
class SlotLayout {
 public:
  explicit SlotLayout(const Footprint& footprint);

  [[nodiscard]] Index host_bytes(Device device) const;
  [[nodiscard]] Index gpu_bytes(Device device) const;

  [[nodiscard]] Bytes all_inputs(const Buffer& memory) const;
  [[nodiscard]] Bytes all_outputs(const Buffer& memory) const;

  /// The scratch is left empty if `memory` ends before it.
  [[nodiscard]] Tile tile(Range units, const Buffer& memory) const;

 private:
  std::vector<Range> inputs_;
  std::vector<Range> outputs_;
  Index outputs_begin_;
  Range scratch_;
};

/// The memory and the stream that carry one tile at a time through the stages. On the CPU the
/// kernel works on the host buffers, and there is nothing to copy.
class Slot {
 public:
  Slot(TileWork& work, const Placement& placement, Index tile_units, ThreadPool& workers);

  /// Makes `units` the slot's tile.
  void assign(Range units);

  /// The tile in host memory.
  [[nodiscard]] const Tile& tile() const { return tile_; }

  /// Runs the jobs that fill the tile's inputs, and shortens the tile to what arrived.
  Arrival read(const Jobs& jobs, BusyClock& clock);

  /// Upload, kernel and download. Returns when the outputs are in host memory.
  void compute(BusyClock& cpu_clock);

  /// Adds the GPU's times for the last `compute`.
  void add_gpu_times(StageTimes& times) const;

 private:
  TileWork& work_;
  const Placement& placement_;
  ThreadPool& workers_;
  SlotLayout layout_;
  Buffer host_;
  Buffer gpu_;
  Stream stream_;
  std::array<Timestamp, 4> marks_;
  Tile tile_;
};

}  // namespace halocorr
