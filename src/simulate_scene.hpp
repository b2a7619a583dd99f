#pragma once

#include "kernels/simulation/scene.hpp"
#include "src/run.hpp"

namespace halocorr {

struct SceneRequest {
  SceneModel model;
  bool truth = true;           ///< Whether to write `true_coherence` and `true_phase` too.
  std::optional<Index> dates;  ///< A stack of so many images, named by date, in place of a pair.
};

/// `halocorr simulate scene`. The output is one HDF5 file if it is named .h5, .hdf5 or .nc, and
/// else a folder of .npy files. Collective; call it inside `Communicator::together`.
RunSummary run_simulate_scene(Communicator& ranks, const SceneRequest& request, RunOptions options,
                              Observer& observer);

}  // namespace halocorr
