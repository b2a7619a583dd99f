#include "io/raster/raw_reader.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>

#include "io/files/input_file.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

/// Small enough to share a tile among many threads, large enough for a parallel file system.
constexpr Index job_bytes = Index{1} << 20;

class RawReader final : public RasterReader {
 public:
  RawReader(RasterInfo info, File file, RawLayout layout)
      : RasterReader(std::move(info)), file_(std::move(file)), layout_(layout) {}

  [[nodiscard]] Index working_bytes(Shape box_shape, int threads) const override {
    return is_interleaved() ? threads * box_shape.cols * layout_.sample_stride : 0;
  }

  [[nodiscard]] bool reads_in_pieces() const override {
    return !is_interleaved() && !layout_.column_major;
  }

 private:
  [[nodiscard]] bool is_interleaved() const { return layout_.sample_stride != sample_bytes(); }

  [[nodiscard]] Index offset_of(Index row, Index col) const {
    return layout_.offset + row * layout_.row_stride + col * layout_.sample_stride;
  }

  Jobs plan_read(Box box, Bytes rows) override {
    count_read(std::ssize(rows));
    const Range cut = layout_.column_major ? box.cols : box.rows;
    const Index step = std::max<Index>(1, job_bytes / (std::ssize(rows) / cut.size()));
    Jobs jobs;
    for (Index i = 0; i < ceil_div(cut.size(), step); ++i) {
      jobs.emplace_back([this, box, rows, piece = cut.piece(i, step)] {
        const auto file = file_.open();
        if (layout_.column_major) {
          read_columns(*file, box, piece, rows);
        } else if (is_interleaved()) {
          pick_from_rows(*file, box, piece, rows);
        } else {
          read_rows(*file, box, piece, rows);
        }
      });
    }
    return jobs;
  }

  void read_rows(const File& file, Box box, Range piece, Bytes rows) const {
    const Index row_bytes = box.cols.size() * sample_bytes();
    const Index rows_at_once = row_bytes == layout_.row_stride ? piece.size() : 1;
    for (Index row = piece.begin; row < piece.end; row += rows_at_once) {
      file.read_at(offset_of(row, box.cols.begin),
                   rows.subspan((row - box.rows.begin) * row_bytes, rows_at_once * row_bytes));
    }
  }

  void pick_from_rows(const File& file, Box box, Range piece, Bytes rows) const {
    const Index size = sample_bytes();
    std::vector<std::byte> all_bands((box.cols.size() - 1) * layout_.sample_stride + size);
    for (Index row = piece.begin; row < piece.end; ++row) {
      file.read_at(offset_of(row, box.cols.begin), all_bands);
      std::byte* const to = &rows[(row - box.rows.begin) * box.cols.size() * size];
      for (Index col = 0; col < box.cols.size(); ++col) {
        std::memcpy(to + col * size, &all_bands[col * layout_.sample_stride], size);
      }
    }
  }

  void read_columns(const File& file, Box box, Range piece, Bytes rows) const {
    const Index size = sample_bytes();
    std::array<std::byte, 16384> column{};
    const Index step = std::ssize(column) / size;
    for (Index i = 0; i < ceil_div(box.rows.size(), step); ++i) {
      const Range run = box.rows.piece(i, step);
      for (Index col = piece.begin; col < piece.end; ++col) {
        file.read_at(layout_.offset + (col * info().shape.rows + run.begin) * size,
                     std::span(column).first(run.size() * size));
        for (Index row = run.begin; row < run.end; ++row) {
          const Index to = (row - box.rows.begin) * box.cols.size() + col - box.cols.begin;
          std::memcpy(&rows[to * size], &column[(row - run.begin) * size], size);
        }
      }
    }
  }

  InputFile file_;
  RawLayout layout_;
};

/// Such as `2 bands of 12x16 little-endian float32, interleaved by pixel (BIP)`.
std::string describe_storage(const RasterInfo& info, const RawLayout& layout) {
  const Index size = size_of(info.encoding.type);
  const Index row_bytes = info.shape.cols * size;
  const char* const order = info.encoding.big_endian ? "big-endian " : "little-endian ";
  std::string text =
      fmt::format("{}{} {}{}", info.bands == 1 ? "" : fmt::format("{} bands of ", info.bands),
                  to_string(info.shape), size == 1 ? "" : order, name_of(info.encoding.type));
  if (layout.sample_stride == size && layout.row_stride == row_bytes) {
    if (info.bands > 1) text += ", one after another (BSQ)";
  } else if (layout.row_stride != info.bands * row_bytes) {
    text += fmt::format(", {} bytes from row to row", layout.row_stride);
  } else {
    text += layout.sample_stride == size ? ", interleaved by line (BIL)"
                                         : ", interleaved by pixel (BIP)";
  }
  return layout.offset == 0 ? text : fmt::format("{}, from byte {}", text, layout.offset);
}

}  // namespace

RawLayout layout_of_band(const RasterInfo& info, Interleave interleave, Index band, Index offset) {
  const Index size = size_of(info.encoding.type);
  const Index row_bytes = info.shape.cols * size;
  if (interleave == Interleave::bsq) return {offset + band * info.shape.rows * row_bytes};
  if (interleave == Interleave::bil)
    return {offset + band * row_bytes, false, info.bands * row_bytes};
  return {offset + band * size, false, info.bands * row_bytes, info.bands * size};
}

std::unique_ptr<RasterReader> make_raw_reader(RasterInfo info, File file, RawLayout layout) {
  if (layout.sample_stride == 0) layout.sample_stride = size_of(info.encoding.type);
  if (layout.row_stride == 0) layout.row_stride = info.shape.cols * layout.sample_stride;
  info.storage = {file.name(), info.encoding.big_endian, layout.offset,
                  describe_storage(info, layout)};
  return std::make_unique<RawReader>(std::move(info), std::move(file), layout);
}

void check_raw_size(const RasterInfo& info, const File& file, Index offset,
                    const std::string& described_by, const std::string& mend) {
  check_raster_shape(info.name, info.shape);
  check_band_count(info);
  const Index data_bytes = info.bands * info.shape.count() * size_of(info.encoding.type);
  if (file.size() - data_bytes == offset) return;
  throw InputError(fmt::format("{} holds {} bytes, but {} describes {}{} {}{} ({} bytes). {}",
                               file.name(), file.size(), described_by,
                               info.bands == 1 ? "" : fmt::format("{} bands of ", info.bands),
                               to_string(info.shape), name_of(info.encoding.type),
                               offset == 0 ? "" : fmt::format(" after {} bytes", offset),
                               static_cast<std::uint64_t>(offset) + data_bytes, mend));
}

}  // namespace halocorr
