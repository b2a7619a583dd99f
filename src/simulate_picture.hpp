#pragma once

#include "kernels/simulation/picture.hpp"
#include "src/run.hpp"

namespace halocorr {

/// `halocorr simulate picture`. The output is one HDF5 file if it is named .h5, .hdf5 or .nc, and
/// else a folder. Collective; call it inside `Communicator::together`.
RunSummary run_simulate_picture(Communicator& ranks, const PictureModel& model, RunOptions options,
                                Observer& observer);

}  // namespace halocorr
