#pragma once

#include "kernels/simulation/record.hpp"
#include "src/run.hpp"

namespace halocorr {

/// `halocorr simulate record`. The output is int16 A,B,A,B: as .npy if so named, else headerless.
/// Collective; call it inside `Communicator::together`.
RunSummary run_simulate_record(Communicator& ranks, const RecordModel& model, RunOptions options,
                               Observer& observer);

}  // namespace halocorr
