#pragma once

#include "io/hdf5/chunk_tree.hpp"
#include "io/hdf5/dataset.hpp"

namespace halocorr::hdf5 {

/// Where every chunk of a dataset lies in its file. HDF5 itself walks its whole index for each
/// address that it is asked for.
///
/// From release 1.14 on, HDF5 lists the chunks. Under 1.10 they are listed by `visit_chunk_tree`.
class ChunkIndex {
 public:
  /// Absent if the chunks cannot be listed, or if the list disagrees with HDF5's own count of
  /// chunks and bytes. The file must have no user block.
  static std::optional<ChunkIndex> read(const Check& check, hid_t dataset, const File& file);

  /// Null for a chunk that was never written.
  [[nodiscard]] const StoredChunk* find(std::span<const hsize_t> position) const;

 private:
  struct Entry {
    Index start;
    StoredChunk chunk;
  };

  /// Counts the samples before a position through the whole dataset. It is -1 outside.
  [[nodiscard]] Index start_of(std::span<const hsize_t> position) const;

  std::vector<Index> sides_;
  std::vector<Entry> entries_;  ///< By their starts.
};

}  // namespace halocorr::hdf5
