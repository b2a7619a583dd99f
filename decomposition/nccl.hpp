#pragma once

#include <memory>
#include <span>
#include <string>

#include "runtime/communicator.hpp"

namespace halocorr {

/// The ranks' GPUs, joined by NCCL. Every wait has a deadline, and watches for NCCL's asynchronous
/// errors and for other ranks' failures. The destructor waits for no other rank.
class NcclRanks {
 public:
  virtual ~NcclRanks() = default;

  /// Collective. Replaces each value with its total over all ranks.
  virtual void add_up(std::span<Index> values) = 0;
};

/// Loads NCCL, or says why it cannot be.
std::string why_no_nccl();

/// Collective. Uses the calling thread's current GPU, and returns while NCCL is still starting.
std::unique_ptr<NcclRanks> start_nccl(Communicator& ranks);

}  // namespace halocorr
