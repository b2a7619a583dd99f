#pragma once

#include <memory>

#include "io/result/growing_layers.hpp"
#include "io/result/staged_file.hpp"
#include "src/correlate/sums.hpp"

namespace halocorr {

/// The HDF5 file of `correlate`. Some datasets have a plane for each block, and any
/// rank writes those of its own blocks.
class CorrelationResult {
 public:
  /// The blocks of a `live` stream are added as they come. Messages call the file `name`.
  CorrelationResult(Communicator& ranks, StagedFile& file, const std::string& name,
                    const ResultLayout& layout, bool live);

  /// The part of a live stream's layout with which its file is created.
  static ResultLayout without_blocks(ResultLayout layout);

  /// Whole datasets. Those that the layout lacks are passed over.
  void write(const Arrays& arrays);

  /// The same planes of datasets that have one for each block.
  void write_blocks(Range blocks, const Arrays& arrays);

  /// After `share`, unless the stream is live.
  [[nodiscard]] std::vector<double> read_blocks(const std::string& name, Range blocks) const;

  /// For a live stream: lets other programs see the blocks so far.
  void flush();

  /// Of a live stream: how many blocks the partial file has. No failure removes them.
  [[nodiscard]] Index blocks_kept() const { return blocks_kept_; }

  /// Collective. Lets the root read every rank's blocks.
  void share();

  /// Before it is published. A live stream's result gets the attributes that were not known at its
  /// start.
  void close(const Attributes& of_live_stream);

  /// Other than through a `RowWriter`.
  [[nodiscard]] Index bytes_written() const { return bytes_written_; }

 private:
  struct Place {
    SampleType type;
    Index plane_bytes;
    Index offset;
    bool grows;
  };

  void write_planes(const std::string& name, Index first, const std::vector<double>& values);

  Communicator& ranks_;
  StagedFile& file_;
  std::map<std::string, Place> places_;

  std::unique_ptr<GrowingLayers> growing_;
  std::unique_ptr<File> reader_;
  Index bytes_written_ = 0;
  Index blocks_kept_ = 0;
};

}  // namespace halocorr
