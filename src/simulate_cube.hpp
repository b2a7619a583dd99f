#pragma once

#include "kernels/simulation/cube.hpp"
#include "src/run.hpp"

namespace halocorr {

/// `halocorr simulate cube`. The wavelengths are evenly spaced, in micrometres. Collective; call it
/// inside `Communicator::together`.
RunSummary run_simulate_cube(Communicator& ranks, const CubeModel& model, RunOptions options,
                             Observer& observer);

}  // namespace halocorr
