#pragma once

#include <memory>
#include <vector>

#include "io/hdf5/types.hpp"
#include "io/raster_reader.hpp"

namespace halocorr::hdf5 {

/// A 2-D dataset, or a plane of a 3-D one, that is open to read.
struct Dataset {
  RasterInfo info;  ///< The last of its files holds the dataset; a link may have led there.
  Id id;
  Id creation;  ///< The properties that it was created with.
  SampleMatch samples;

  /// 0x0 unless it is stored in chunks.
  Shape chunk;

  std::optional<Index> plane;  ///< Of a 3-D dataset.
  Index chunk_planes = 1;
};

std::vector<Index> shape_of(const Check& check, hid_t dataset);

/// From `_FillValue`, `missing_value` or netCDF's default.
NoData declared_no_data(const Dataset& dataset);

/// The other files that hold the samples of a virtual or external dataset. Throws if one is missing
/// or short, where HDF5 would silently give fill values.
std::vector<std::string> backing_files(const Dataset& dataset);

/// Reads and inflates chunks on any number of threads. Takes over `dataset`, or returns null if
/// it is not chunked or only HDF5 can decode it.
std::unique_ptr<RasterReader> try_chunk_reader(Dataset& dataset);

/// Leaves everything to HDF5, which reads any dataset, but on one thread.
std::unique_ptr<RasterReader> make_library_reader(Dataset dataset);

}  // namespace halocorr::hdf5
