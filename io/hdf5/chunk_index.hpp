#pragma once

#include "io/files/file.hpp"
#include "io/hdf5/dataset.hpp"

namespace halocorr::hdf5 {

/// Where every chunk of a dataset lies in its file.
///
/// HDF5 1.10 cannot list them: it walks the whole index for each address that it is asked for. So
/// the index is read here, in the form that h5py and netCDF write by default, a version 1 B-tree.
class ChunkIndex {
 public:
  struct Entry {
    Index start;  ///< Of its first sample, counted through the whole dataset.
    haddr_t address;
    hsize_t size;
    unsigned skipped_filters;
  };

  /// Absent for any other form, and unless HDF5 counts the same chunks and bytes. The file must
  /// have no user block.
  static std::optional<ChunkIndex> read(const Check& check, hid_t dataset, const File& file);

  /// Null for a chunk that was never written.
  [[nodiscard]] const Entry* find(const std::vector<hsize_t>& position) const;

 private:
  [[nodiscard]] Index start_of(std::span<const hsize_t> position) const;

  /// Adds the chunks below a node, whose level must be under `above`. False if it is damaged.
  bool add_node(const File& file, Index address, Index above, Index& nodes_left);

  std::vector<Index> sides_;
  std::vector<Entry> entries_;  ///< By their starts.
};

}  // namespace halocorr::hdf5
