#include "io/hdf5/contents.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/dataset.hpp"
#include "io/hdf5/metadata.hpp"

namespace halocorr {
namespace {

herr_t keep_hard_link(hid_t /*root*/, const char* name, const H5L_info_t* link, void* paths) {
  if (link->type == H5L_TYPE_HARD) {
    static_cast<std::vector<std::string>*>(paths)->push_back(std::string("/") + name);
  }
  return 0;
}

}  // namespace

std::vector<Index> hdf5::shape_of(const Check& check, hid_t dataset) {
  const Id space = check.own(H5Dget_space(dataset));
  std::vector<hsize_t> sides(check(H5Sget_simple_extent_ndims(space.get())));
  check(H5Sget_simple_extent_dims(space.get(), sides.data(), nullptr));
  return {sides.begin(), sides.end()};
}

const DatasetEntry* Hdf5Contents::find(const std::string& name) const {
  const auto found = std::ranges::find(datasets, "/" + name, &DatasetEntry::path);
  return found == datasets.end() ? nullptr : &*found;
}

bool is_hdf5_file(const std::string& path) {
  const hdf5::Check check = hdf5::Check::reading(path);
  return check(H5Fis_hdf5(path.c_str())) > 0;
}

std::vector<std::string> read_hdf5_labels(const std::string& path, const std::string& dataset) {
  const hdf5::Check check = hdf5::Check::reading(path);
  const hdf5::Id file = hdf5::open_file(path);
  const hdf5::Id values = hdf5::open_if_dataset(check, file.get(), dataset);
  if (!values) return {};
  std::vector<std::string> labels = hdf5::read_strings(check, values.get());
  for (const double number : hdf5::read_numbers(check, values.get()))
    labels.push_back(fmt::format("{}", number));
  return labels;
}

Attributes read_hdf5_attributes(const std::string& path, const std::string& dataset) {
  const hdf5::Check check = hdf5::Check::reading(path);
  const hdf5::Id file = hdf5::open_file(path);
  return hdf5::read_attributes(check,
                               check.own(H5Oopen(file.get(), dataset.c_str(), H5P_DEFAULT)).get());
}

std::optional<Index> find_hdf5_axis(const std::string& path, const std::string& dataset,
                                    const std::string& scale) {
  const hdf5::Check check = hdf5::Check::reading(path);
  const hdf5::Id file = hdf5::open_file(path);
  const hdf5::Id values = hdf5::open_if_dataset(check, file.get(), dataset);
  const hdf5::Id coordinates = hdf5::open_if_dataset(check, file.get(), scale);
  if (!values || !coordinates) return std::nullopt;
  const std::size_t axes = hdf5::shape_of(check, values.get()).size();
  for (unsigned axis = 0; axis < axes; ++axis) {
    // This fails for a dataset that is no scale, and then it is not attached either.
    if (H5DSis_attached(values.get(), coordinates.get(), axis) > 0) return axis;
  }
  return std::nullopt;
}

Hdf5Contents list_hdf5_contents(const std::string& path) {
  const hdf5::Check check = hdf5::Check::reading(path);
  const hdf5::Id file = hdf5::open_file(path);
  std::vector<std::string> paths;
  check(H5Lvisit(file.get(), H5_INDEX_NAME, H5_ITER_INC, keep_hard_link, &paths));

  const hdf5::Id root = check.own(H5Gopen2(file.get(), "/", H5P_DEFAULT));
  Hdf5Contents contents{hdf5::read_attributes(check, root.get())};
  for (const std::string& name : paths) {
    const hdf5::Id object = check.own(H5Oopen(file.get(), name.c_str(), H5P_DEFAULT));
    if (check(H5Iget_type(object.get())) != H5I_DATASET) continue;
    const hdf5::Id type = check.own(H5Dget_type(object.get()));
    const auto match = hdf5::match_sample_type(check, type.get());
    contents.datasets.push_back({name, hdf5::shape_of(check, object.get()),
                                 match ? std::optional(match->encoding.type) : std::nullopt,
                                 check(H5DSis_scale(object.get())) > 0});
    if (!match) contents.datasets.back().columns = hdf5::describe_columns(check, type.get());
    if (const haddr_t offset = H5Dget_offset(object.get()); offset != HADDR_UNDEF)
      contents.datasets.back().offset = static_cast<Index>(offset);
  }
  return contents;
}

}  // namespace halocorr
