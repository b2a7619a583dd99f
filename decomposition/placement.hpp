#pragma once

#include <optional>
#include <string>

#include "runtime/communicator.hpp"
#include "runtime/observer.hpp"
#include "runtime/stream.hpp"

namespace halocorr {

inline constexpr int max_threads = 1024;

/// What the user asks of each rank. Whatever is absent is chosen for them.
struct ResourceRequest {
  std::optional<Device> device;
  std::optional<Index> threads;
  std::optional<Index> memory;  ///< Cap on working buffers, on the host and on the GPU each.
};

/// What a rank has to work with.
struct Placement {
  Device device = Device::cpu;  ///< The same on every rank.
  int gpu = 0;
  std::string gpu_name;
  int threads = 1;
  std::optional<Index> memory_cap;
  Index free_host_bytes = 0;  ///< This rank's share.
  Index free_gpu_bytes = 0;   ///< This rank's share.
  std::string gpu_bus_id;
  Index set_aside_gpu_bytes = 0;  ///< That a command holds besides its tiles, within the cap.
};

/// Collective. Binds each rank to a GPU by its rank on its node, and shares out cores and memory.
Placement place_ranks(Communicator& ranks, const ResourceRequest& request, Observer& observer);

}  // namespace halocorr
