#include "io/result/growing_layers.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <hdf5_hl.h>

#include <cerrno>
#include <map>
#include <numeric>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/types.hpp"

namespace halocorr {

using hdf5::Check;
using hdf5::Id;

constexpr Index chunk_values = 8192;

namespace {

constexpr Index cached_by_hdf5 = Index{12} << 20;

/// Sets aside room for `file` to grow by `bytes`, so that another writer cannot take it. Where the
/// file system cannot do that, this only checks that the room is free now.
void claim_room(const File& file, Index bytes) {
  const Index size = file.size();
  check_file_size_limit(file.name(), size + bytes);
  // HDF5 leaves holes near the end for what is still in its cache.
  const Index begin = std::max<Index>(0, size - cached_by_hdf5);
  if (fallocate(file.descriptor(), FALLOC_FL_KEEP_SIZE, begin, size + bytes - begin) == 0) return;
  if (errno != ENOSPC && errno != EDQUOT) return check_free_space(file.name(), bytes);
  throw RunError(fmt::format("cannot write {}: {}. Make room, or write somewhere else.",
                             file.name(), system_message(errno)));
}

}  // namespace

class GrowingLayers::Open {
 public:
  struct Dataset {
    Id id;
    Id type;
    std::vector<hsize_t> sides;
  };

  Open(const std::string& partial, const std::string& name)
      : check(Check::writing(name)),
        raw(partial, O_WRONLY, name),
        file(hdf5::open_to_extend(check, partial)) {}

  hid_t create(const std::string& name, SampleType type, std::vector<hsize_t> sides) {
    std::vector<hsize_t> chunk = sides;
    const hsize_t plane =
        std::reduce(sides.begin() + 1, sides.end(), hsize_t{1}, std::multiplies());
    chunk[0] = std::max<hsize_t>(1, chunk_values / plane);
    std::vector<hsize_t> most = sides;
    most[0] = H5S_UNLIMITED;
    const int rank = static_cast<int>(sides.size());

    const Id space = check.own(H5Screate_simple(rank, sides.data(), most.data()));
    const Id creation = check.own(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_chunk(creation.get(), rank, chunk.data()));
    const Id link = check.own(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_create_intermediate_group(link.get(), 1));
    Dataset& dataset = datasets[name] = {{}, hdf5::make_type(check, type), std::move(sides)};
    dataset.id = check.own(H5Dcreate2(file.get(), name.c_str(), dataset.type.get(), space.get(),
                                      link.get(), creation.get(), H5P_DEFAULT));
    return dataset.id.get();
  }

  /// The planes in the file, and in memory.
  [[nodiscard]] std::pair<Id, Id> select(const Dataset& dataset, Range planes) const {
    std::vector<hsize_t> start(dataset.sides.size());
    std::vector<hsize_t> count = dataset.sides;
    start[0] = planes.begin;
    count[0] = planes.size();
    Id stored = check.own(H5Dget_space(dataset.id.get()));
    check(H5Sselect_hyperslab(stored.get(), H5S_SELECT_SET, start.data(), nullptr, count.data(),
                              nullptr));
    return {std::move(stored),
            check.own(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr))};
  }

  void write(const std::string& name, Range planes, const void* values) {
    Dataset& dataset = datasets.at(name);
    dataset.sides[0] = std::max<hsize_t>(dataset.sides[0], planes.end);
    check(H5Dset_extent(dataset.id.get(), dataset.sides.data()));
    const auto [stored, memory] = select(dataset, planes);
    check(H5Dwrite(dataset.id.get(), dataset.type.get(), memory.get(), stored.get(), H5P_DEFAULT,
                   values));
  }

  Check check;
  File raw;
  Id file;
  std::map<std::string, std::string> axes;  ///< The growing one of each layer.
  std::map<std::string, Dataset> datasets;
};

GrowingLayers::GrowingLayers(const std::string& partial, const std::string& name,
                             const std::vector<Axis>& axes, const std::vector<Layer>& layers)
    : open_(std::make_unique<Open>(partial, name)) {
  const Check& check = open_->check;
  for (const Layer& layer : layers) {
    const Axis& axis = axes.at(layer.axes.at(0));
    open_->axes[layer.name] = axis.name;
    if (!open_->datasets.contains(axis.name)) {
      const hid_t growing = open_->create(axis.name, SampleType::float64, {0});
      check(H5DSset_scale(growing, axis.name.c_str()));
      hdf5::write_attributes(check, growing, axis.attributes);
    }
    std::vector<hsize_t> sides(layer.axes.size());
    for (std::size_t i = 1; i < sides.size(); ++i) sides[i] = axes.at(layer.axes[i]).length;
    const hid_t dataset = open_->create(layer.name, layer.type, sides);
    hdf5::write_attributes(check, dataset, layer.attributes);
    for (unsigned i = 0; i < sides.size(); ++i) {
      const Id scale =
          check.own(H5Dopen2(open_->file.get(), axes.at(layer.axes[i]).name.c_str(), H5P_DEFAULT));
      check(H5DSattach_scale(dataset, scale.get(), i));
    }
  }
  flush();
}

GrowingLayers::~GrowingLayers() = default;

void GrowingLayers::make_room(Index bytes, Index layers) {
  try {
    claim_room(open_->raw, bytes + cached_by_hdf5);
  } catch (const RunError&) {
    // With nothing left in HDF5's cache, each layer and the axis may need a chunk and its index.
    flush();
    claim_room(open_->raw, bytes + (layers + 1) * (chunk_values * Index{sizeof(double)} + 8192));
  }
}

void GrowingLayers::write(const std::string& layer, Range planes, ConstBytes bytes) {
  open_->write(layer, planes, bytes.data());
  const std::string& axis = open_->axes.at(layer);
  const Range added{static_cast<Index>(open_->datasets.at(axis).sides[0]), planes.end};
  if (added.empty()) return;
  std::vector<double> positions(added.size());
  std::iota(positions.begin(), positions.end(), static_cast<double>(added.begin));
  open_->write(axis, added, positions.data());
}

void GrowingLayers::read(const std::string& layer, Range planes, Bytes bytes) const {
  const Open::Dataset& dataset = open_->datasets.at(layer);
  const auto [stored, memory] = open_->select(dataset, planes);
  open_->check(H5Dread(dataset.id.get(), dataset.type.get(), memory.get(), stored.get(),
                       H5P_DEFAULT, bytes.data()));
}

void GrowingLayers::flush() {
  open_->check(H5Fflush(open_->file.get(), H5F_SCOPE_LOCAL));
  open_->raw.sync();
}

void GrowingLayers::close(const Attributes& attributes) {
  hdf5::write_attributes(open_->check, open_->file.get(), attributes);
  flush();
  open_->datasets.clear();
  open_->check(H5Fclose(open_->file.release()));
  // This gives back the room that was set aside.
  open_->raw.truncate(open_->raw.size());
}

}  // namespace halocorr
