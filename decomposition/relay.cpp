#include "decomposition/relay.hpp"

#include <algorithm>
#include <atomic>

namespace halocorr {

Relay::Relay(int gpu, int threads, Index piece_bytes)
    : gpu_(gpu),
      piece_bytes_(piece_bytes),
      memory_(Memory::host, threads * buffers_per_thread * piece_bytes),
      lanes_(threads) {
  const Index lane_bytes = buffers_per_thread * piece_bytes;
  for (Lane& lane : lanes_) {
    lane.memory = memory_.bytes().subspan(idle_lanes_.size() * lane_bytes, lane_bytes);
    idle_lanes_.push_back(&lane);
  }
  // Most of the cost of pinning is in touching fresh pages, which many cores do sooner than one.
  ThreadPool(threads).for_each(threads,
                               [&](Index i) { std::ranges::fill(lanes_[i].memory, std::byte{}); });
  memory_.pin();
}

void Relay::send(const std::vector<InputPiece>& pieces, const std::vector<Bytes>& inputs,
                 const Stream& stream, ThreadPool& workers, BusyClock& reading) {
  std::atomic<std::size_t> next = 0;
  workers.for_each(std::ssize(lanes_), [&](Index /*thread*/) {
    const BusyClock::Span span(reading);
    gpu::select(gpu_);
    const auto lane = take_lane();
    for (std::size_t i = next++; i < pieces.size(); i = next++) {
      const InputPiece& piece = pieces[i];
      const std::size_t turn = lane->next++ % lane->uploaded.size();
      const Bytes buffer = lane->memory.subspan(turn * piece_bytes_, piece.bytes.size());
      lane->uploaded[turn].wait();
      piece.read(buffer);
      stream.copy(inputs.at(piece.input).subspan(piece.bytes.begin), buffer);
      lane->uploaded[turn].record(stream);
    }
  });
}

std::unique_ptr<Relay::Lane, Relay::GiveBack> Relay::take_lane() {
  // The last one to be given back is most likely this thread's own, and so in its cache.
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Lane, GiveBack> lane(idle_lanes_.at(idle_lanes_.size() - 1), {this});
  idle_lanes_.pop_back();
  return lane;
}

void Relay::GiveBack::operator()(Lane* lane) const {
  const std::lock_guard lock(relay->mutex_);
  relay->idle_lanes_.push_back(lane);
}

}  // namespace halocorr
