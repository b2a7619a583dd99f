#pragma once

namespace halocorr {

/// Starts HDF5. Call it before MPI starts: otherwise HDF5 closes at `MPI_Finalize` whatever a
/// failed run has abandoned, and that waits for ranks which never come.
void start_hdf5();

}  // namespace halocorr
