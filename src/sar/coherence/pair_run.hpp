#pragma once

#include "src/sar/coherence/layout.hpp"
#include "src/sar/coherence/pair_plan.hpp"
#include "src/sar/extended_result.hpp"

// The steps that `coherence` and `stack` share.

namespace halocorr {

/// Refuses what is wrong whatever the inputs are.
void check_coherence_options(const CoherenceOptions& options);

struct PairRun {
  std::string command;
  const CoherenceOptions& options;
  const SlcInputs& inputs;
  CellGrid grid;
  PairPlan plan;
  ResultLayout layout;
  const ExtendedResult* earlier = nullptr;
};

/// Computes and writes the result. Collective; call it inside `Communicator::together`.
RunSummary run_pairs(Communicator& ranks, PairRun run, const RunOptions& options,
                     Observer& observer);

}  // namespace halocorr
