#pragma once

#include "io/files/file.hpp"
#include "io/records/record_file.hpp"

namespace halocorr {

/// Samples that are interleaved in a part of a file.
struct InterleavedRecord {
  std::string path;
  std::string format;
  Range bytes;
  Encoding encoding;
  Index channels = 2;
  std::optional<double> sample_rate;
  std::string header_file;  ///< If the header is in a file of its own.
};

/// `open_record_file` without its checks of the record's length, which a part of one need not pass.
RecordFile open_record_part(const std::string& name, const RecordOptions& options,
                            Observer& observer);

/// The record in an array of one to three dimensions. `reader` has its values in C order.
RecordFile record_in_array(std::unique_ptr<RasterReader> reader, const std::vector<Index>& sides,
                           const RecordOptions& options, Observer& observer);

/// Time runs along the longer axis.
inline bool has_channels_in_rows(Shape shape) { return shape.rows < shape.cols && shape.rows > 0; }

/// `name` is `path`, or `path:/dataset`.
RecordFile open_hdf5_record(const std::string& name, const std::string& path,
                            const RecordOptions& options, Observer& observer);

// Each of these gives nothing for a file of another format, and throws for a bad one of its own.

std::optional<InterleavedRecord> locate_wav(const File& file, Observer& observer);

/// `name` is the metadata, the data, or their common stem.
std::optional<InterleavedRecord> locate_sigmf(const std::string& name, Observer& observer);

}  // namespace halocorr
