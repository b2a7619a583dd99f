#pragma once

#include <functional>
#include <span>

#include "io/files/file.hpp"
#include "io/hdf5/library.hpp"

namespace halocorr::hdf5 {

struct StoredChunk {
  haddr_t address;
  hsize_t size;
  unsigned skipped_filters;
};

/// Is given a chunk and the position of its first sample.
using ChunkVisitor = std::function<void(std::span<const hsize_t> position, StoredChunk chunk)>;

/// Visits the chunks of a dataset whose index has the form that h5py and netCDF write by default, a
/// version 1 B-tree. `header` is the address of the dataset's object header. Returns false for any
/// other form, and for a tree that is damaged or has too many nodes for `count` chunks.
bool visit_chunk_tree(const File& file, Index header, Index dimensions, Index count,
                      const ChunkVisitor& visit);

}  // namespace halocorr::hdf5
