#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "decomposition/placement.hpp"
#include "runtime/exact.hpp"

namespace halocorr {

class NcclRanks;

/// Adds wide integers across the ranks, exactly and so with the same bits in any order: by NCCL
/// where every rank has a GPU of its own, and else by MPI.
class Reduction {
 public:
  /// Collective. NCCL starts in the background, so make this before the work that it will sum.
  Reduction(Communicator& ranks, const Placement& placement, Observer& observer);
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  ~Reduction();

  /// `nccl`, `mpi`, or `none` on one rank.
  [[nodiscard]] std::string_view method() const;

  /// Collective. Replaces each value with its total over all ranks.
  void add_up(std::span<Int128> values);

  /// Spent in `add_up`.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  Communicator& ranks_;
  std::unique_ptr<NcclRanks> nccl_;
  double seconds_ = 0;
};

}  // namespace halocorr
