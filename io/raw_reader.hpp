#pragma once

#include <memory>

#include "io/file.hpp"
#include "io/raster_reader.hpp"

namespace halocorr {

/// Where the samples of an uncompressed raster lie in its file.
struct RawLayout {
  Index offset = 0;
  bool column_major = false;
};

/// The reader for every format that comes down to plain samples in a file.
std::unique_ptr<RasterReader> make_raw_reader(RasterInfo info, File file, RawLayout layout);

/// Throws an `InputError` with both figures unless the samples end where the file does.
/// `described_by` is the subject of "... describes", and `mend` ends the message.
void check_raw_size(const RasterInfo& info, const File& file, Index offset,
                    const std::string& described_by, const std::string& mend);

}  // namespace halocorr
