#pragma once

#include <array>
#include <mutex>

#include "decomposition/stage_times.hpp"
#include "decomposition/tile_work.hpp"

namespace halocorr {

/// Takes a tile's input to the GPU in pieces. Each reading thread fills a small pinned buffer while
/// its previous one is uploaded, so no whole tile has to be held or pinned on the host.
class Relay {
 public:
  static constexpr Index buffers_per_thread = 2;

  /// No more than `threads` may ever read for it at once.
  Relay(int gpu, int threads, Index piece_bytes);

  /// Reads the pieces on `workers`, and queues on `stream` their copies into `inputs`. The stream
  /// must be drained before the relay is destroyed.
  void send(const std::vector<InputPiece>& pieces, const std::vector<Bytes>& inputs,
            const Stream& stream, ThreadPool& workers, BusyClock& reading);

 private:
  /// The buffers that one thread fills in turn.
  struct Lane {
    Bytes memory;
    std::array<Timestamp, buffers_per_thread> uploaded;
    std::size_t next = 0;
  };

  struct GiveBack {
    Relay* relay;
    void operator()(Lane* lane) const;
  };

  std::unique_ptr<Lane, GiveBack> take_lane();

  int gpu_;
  Index piece_bytes_;
  Buffer memory_;
  std::vector<Lane> lanes_;
  std::mutex mutex_;
  std::vector<Lane*> idle_lanes_;
};

}  // namespace halocorr
