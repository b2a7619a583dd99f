#pragma once

#include <memory>
#include <string>

#include "io/result/result_file.hpp"

namespace halocorr {

/// Layers of a result whose first axis grows as a live stream arrives. For one rank. The file stays
/// open and unlocked, and after each `flush` other programs can read it, even if this one dies.
class GrowingLayers {
 public:
  /// Adds `layers` to the unpublished result `partial`. The first axis of each grows, and counts
  /// from 0; the file already has the other axes. Messages call the file `name`.
  GrowingLayers(const std::string& partial, const std::string& name, const std::vector<Axis>& axes,
                const std::vector<Layer>& layers);
  GrowingLayers(const GrowingLayers&) = delete;
  GrowingLayers& operator=(const GrowingLayers&) = delete;
  ~GrowingLayers();

  /// Throws unless the disk has room for so many bytes in all, in so many layers of one axis. A
  /// write that failed inside HDF5 would spoil the whole file.
  void make_room(Index bytes, Index layers);

  /// `planes` are positions along the growing axis.
  void write(const std::string& layer, Range planes, ConstBytes bytes);
  void read(const std::string& layer, Range planes, Bytes bytes) const;

  void flush();

  /// Adds root attributes that were not known at the start, and closes the file.
  void close(const Attributes& attributes);

 private:
  class Open;
  std::unique_ptr<Open> open_;
};

}  // namespace halocorr
