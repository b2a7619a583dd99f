#include "io/row_writer.hpp"

#include <stdexcept>

namespace halocorr {

void RowWriter::write(Range rows, ConstBytes bytes) const {
  const Range span = rows.scaled(row_bytes_).shifted(offset_);
  if (rows.within({0, rows_}) != rows || std::ssize(bytes) < span.size()) {
    throw std::invalid_argument("a write reaches outside a layer of " + file_->name());
  }
  file_->write_at(span.begin, bytes.first(span.size()));
  // A disk is slow at small writes. They wait until a whole stretch is some way behind, by when the
  // tiles before this one have filled it.
  constexpr Index stretch = Index{512} << 10;
  if (span.size() >= stretch) {
    file_->start_sync(span.begin, span.size());
  } else if (const Index passed = round_down(span.end, stretch);
             passed > span.begin && passed >= 2 * stretch) {
    file_->start_sync(passed - 2 * stretch, stretch);
  }
}

}  // namespace halocorr
