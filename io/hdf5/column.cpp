#include "io/hdf5/column.hpp"

#include <fmt/format.h>

#include "io/hdf5/dataset.hpp"
#include "io/raster/raw_reader.hpp"
#include "runtime/error.hpp"

namespace halocorr {

// The readers of two dimensions serve, because HDF5 looks at only the first of their coordinates.
std::unique_ptr<RasterReader> open_hdf5_column(const std::string& path, const DatasetEntry& entry) {
  const std::string name = path + ":" + entry.path;
  const auto check = hdf5::Check::reading(name);
  hdf5::Id id = check.own(H5Dopen2(hdf5::open_file(path).get(), entry.path.c_str(), H5P_DEFAULT));
  auto samples = hdf5::match_sample_type(check, check.own(H5Dget_type(id.get())).get());
  if (!samples)
    throw InputError(fmt::format("{} does not hold numbers. Name another dataset.", name));
  std::string holder(check(H5Fget_name(id.get(), nullptr, 0)), '\0');
  check(H5Fget_name(id.get(), holder.data(), holder.size() + 1));
  RasterInfo info{name, {path, holder}, "hdf5", {}, samples->encoding};
  set_array_shape(info, {entry.shape[0], 1});

  hdf5::Id creation = check.own(H5Dget_create_plist(id.get()));
  hsize_t chunk = 0;
  if (check(H5Pget_layout(creation.get())) == H5D_CHUNKED)
    check(H5Pget_chunk(creation.get(), 1, &chunk));
  hdf5::Dataset dataset{.info = info,
                        .id = std::move(id),
                        .creation = std::move(creation),
                        .samples = std::move(*samples),
                        .chunk = chunk == 0 ? Shape{} : Shape{static_cast<Index>(chunk), 1},
                        .path = entry.path};
  const hdf5::Declarations declared = hdf5::declarations_of(dataset);
  dataset.info.encoding = declared.encoding;
  if (declared.is_valid) dataset.info.unscaled_type = declared.encoding.type;
  const std::vector<std::string> backing = hdf5::backing_files(dataset);
  dataset.info.files.insert(dataset.info.files.begin() + 1, backing.begin(), backing.end());
  if (entry.offset && dataset.samples.as_stored)
    return make_raw_reader(dataset.info, File::open_to_read(holder), {*entry.offset});
  if (auto reader = hdf5::try_chunk_reader(dataset)) return reader;
  return hdf5::make_library_reader(std::move(dataset));
}

}  // namespace halocorr
