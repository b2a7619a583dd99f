#pragma once

#include "io/files/output_file.hpp"

namespace halocorr {

/// Rows that lie one after another in a file. Any thread of any rank may write its own.
class RowWriter {
 public:
  /// If the file is big-endian, `swapped` is the size of its numbers.
  RowWriter(const OutputFile& file, Index offset, Index rows, Index row_bytes, Index swapped = 0)
      : file_(&file), offset_(offset), rows_(rows), row_bytes_(row_bytes), swapped_(swapped) {}

  /// Where the first row starts in the file.
  [[nodiscard]] Index offset() const { return offset_; }
  [[nodiscard]] Index row_bytes() const { return row_bytes_; }

  /// Writes `rows` from the start of `bytes`.
  void write(Range rows, ConstBytes bytes) const;

 private:
  const OutputFile* file_;
  Index offset_;
  Index rows_;
  Index row_bytes_;
  Index swapped_;
};

}  // namespace halocorr
