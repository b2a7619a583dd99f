#include "io/hdf5/chunk_index.hpp"

#include <algorithm>

namespace halocorr::hdf5 {
namespace {

/// Returns false if the chunks cannot be listed.
bool visit_chunks([[maybe_unused]] const Check& check, [[maybe_unused]] hid_t dataset,
                  [[maybe_unused]] const File& file, [[maybe_unused]] Index count,
                  [[maybe_unused]] const ChunkVisitor& visit) {
#if H5_VERSION_GE(1, 14, 0)
  auto visit_one = [&, dimensions = shape_of(check, dataset).size()](const hsize_t* position,
                                                                     StoredChunk chunk) {
    visit({position, dimensions}, chunk);
  };
  const auto forward = [](const hsize_t* position, unsigned skipped_filters, haddr_t address,
                          hsize_t size, void* visitor) -> int {
    (*static_cast<decltype(visit_one)*>(visitor))(position, {address, size, skipped_filters});
    return H5_ITER_CONT;
  };
  check(H5Dchunk_iter(dataset, H5P_DEFAULT, forward, &visit_one));
  return true;
#elif H5_VERSION_GE(1, 12, 0)
  return false;
#else
  H5O_info_t info{};
  check(H5Oget_info2(dataset, &info, H5O_INFO_BASIC));
  return visit_chunk_tree(file, static_cast<Index>(info.addr), std::ssize(shape_of(check, dataset)),
                          count, visit);
#endif
}

}  // namespace

std::optional<ChunkIndex> ChunkIndex::read(const Check& check, hid_t dataset, const File& file) {
  hsize_t count = 0;
  check(H5Dget_num_chunks(dataset, check.own(H5Dget_space(dataset)).get(), &count));
  ChunkIndex index;
  index.sides_ = shape_of(check, dataset);
  std::vector<Entry>& entries = index.entries_;
  // The visitor runs inside HDF5, through which no failed allocation may be thrown.
  entries.reserve(count);
  hsize_t bytes = 0;
  const auto add = [&](std::span<const hsize_t> position, StoredChunk chunk) {
    const Index start = index.start_of(position);
    if (start >= 0 && entries.size() < count) entries.push_back({start, chunk});
    bytes += chunk.size;
  };
  if (!visit_chunks(check, dataset, file, static_cast<Index>(count), add) ||
      entries.size() != count || bytes != H5Dget_storage_size(dataset) ||
      std::ranges::adjacent_find(entries, std::greater_equal(), &Entry::start) != entries.end())
    return std::nullopt;
  return index;
}

Index ChunkIndex::start_of(std::span<const hsize_t> position) const {
  Index start = 0;
  for (std::size_t axis = 0; axis < sides_.size(); ++axis) {
    if (position[axis] >= static_cast<hsize_t>(sides_[axis])) return -1;
    start = start * sides_[axis] + static_cast<Index>(position[axis]);
  }
  return start;
}

const StoredChunk* ChunkIndex::find(std::span<const hsize_t> position) const {
  const Index start = start_of(position);
  const auto found = std::ranges::lower_bound(entries_, start, {}, &Entry::start);
  return found != entries_.end() && found->start == start ? &found->chunk : nullptr;
}

}  // namespace halocorr::hdf5
