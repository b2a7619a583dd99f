#pragma once

#include <array>
#include <future>

#include "decomposition/relay.hpp"
#include "decomposition/tile_plan.hpp"

namespace halocorr {

/// A tile's buffers as parts of one allocation: the outputs, the inputs, then the scratch. So one
/// copy uploads a tile and one downloads it.
class SlotLayout {
 public:
  /// Scratch that `shares` the device's workspace is left out, and so are inputs that are `relayed`
  /// on the host.
  SlotLayout(const Footprint& footprint, bool shares, bool relayed);

  [[nodiscard]] Index host_bytes(Device device) const;
  [[nodiscard]] Index gpu_bytes(Device device) const;

  [[nodiscard]] Bytes all_inputs(const Buffer& memory) const;
  [[nodiscard]] Bytes all_outputs(const Buffer& memory) const;

  /// The buffers that lie beyond the end of `memory` are left out. On the host, give no more than
  /// `host_bytes`, or a short tile gets buffers that nothing fills.
  [[nodiscard]] Tile tile(Range units, Bytes memory) const;

 private:
  std::vector<Range> inputs_;
  std::vector<Range> outputs_;
  Index inputs_begin_;
  Range scratch_;
  bool relayed_;
};

/// What all of a rank's tiles share on its device.
struct DeviceCommons {
  DeviceCommons(const TileWork& work, const Placement& placement, const TilePlan& plan);

  Buffer uploaded_constants;
  ConstBytes constants;
  Buffer workspace;  ///< Empty unless the plan shares the scratch.
  std::mutex workspace_turn;
  std::optional<Relay> relay;
};

/// The memory and the stream that carry one tile at a time through the stages. On the CPU the
/// kernel works on the host buffers, and there is nothing to copy.
class Slot {
 public:
  Slot(TileWork& work, const Placement& placement, const TilePlan& plan, ThreadPool& workers,
       DeviceCommons& commons);

  /// Makes `units` the slot's tile. If it directly follows the tile of the slot `before`, and the
  /// plan keeps halos, it takes from there the input that the two share.
  void assign(Range units, Slot* before);

  /// Whether the next tile has yet to take its part of this one's input.
  [[nodiscard]] bool is_lent(std::chrono::milliseconds patience) const;

  /// The tile in host memory.
  [[nodiscard]] const Tile& tile() const { return tile_; }

  /// Jobs that fill the tile's inputs on the host. There are none if those are relayed.
  [[nodiscard]] Jobs plan_reading();

  /// Takes the tile through its stages up to the writing. `jobs` fill its inputs, and `arrived`
  /// hears how much has come.
  void carry(const Jobs& jobs, const std::function<void(Arrival)>& arrived, BusyClock& reading,
             BusyClock& computing);

  /// Adds the GPU's times for the last tile.
  void add_gpu_times(StageTimes& times) const;

 private:
  /// What a tile hands to the next one: its input buffers on the device, once they are complete.
  using Handover = std::vector<Bytes>;

  void compute(BusyClock& cpu_clock);
  void complete_inputs(const Tile& on_device);
  void run_kernels(Tile on_device, BusyClock& cpu_clock);

  TileWork& work_;
  const Placement& placement_;
  const TilePlan& plan_;
  ThreadPool& workers_;
  DeviceCommons& commons_;
  SlotLayout layout_;
  Buffer host_;
  Buffer gpu_;
  Stream stream_;
  std::array<Timestamp, 4> marks_;
  bool was_timed_ = false;
  Tile tile_;

  std::promise<Handover> inputs_complete_;
  std::future<Handover> for_next_;
  std::future<void> taken_by_next_;
  std::future<Handover> from_before_;
  std::promise<void> has_taken_;
};

}  // namespace halocorr
