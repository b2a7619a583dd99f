#include "io/records/flat_reader.hpp"

#include <set>

namespace halocorr {
namespace {

class FlatReader final : public RasterReader {
 public:
  FlatReader(RasterInfo info, std::vector<FlatPart> parts)
      : RasterReader(std::move(info)), parts_(std::move(parts)), starts_{0} {
    for (const FlatPart& part : parts_) {
      starts_.push_back(starts_.back() + part.bytes.size());
      readers_.insert(part.reader.get());
    }
    // Each file would hold on to its last chunks.
    if (readers_.size() > 1) FlatReader::drop_cache();
  }

  [[nodiscard]] Index working_bytes(Shape box_shape, int threads) const override {
    Index most = 0;
    for (const RasterReader* reader : readers_) {
      const Shape own = reader->info().shape;
      const Shape read{std::min(own.rows, ceil_div(box_shape.count(), own.cols) + 1),
                       std::min(own.cols, box_shape.count())};
      most = std::max(most, reader->working_bytes(read, threads));
    }
    return most;
  }

  [[nodiscard]] bool reads_in_pieces() const override {
    return std::ranges::all_of(readers_, &RasterReader::reads_in_pieces);
  }

  bool drop_cache() override {
    return std::ranges::count_if(readers_,
                                 [](RasterReader* reader) { return reader->drop_cache(); }) > 0;
  }

  [[nodiscard]] Index bytes_read() const override {
    Index total = 0;
    for (const RasterReader* reader : readers_) total += reader->bytes_read();
    return total;
  }

 private:
  Jobs plan_read(Box box, Bytes rows) override {
    const Index cols = info().shape.cols;
    const Index run_rows = box.cols.size() == cols ? box.rows.size() : 1;
    const Index run_bytes = run_rows * box.cols.size() * sample_bytes();
    Jobs jobs;
    for (Index row = box.rows.begin; row < box.rows.end; row += run_rows) {
      read_run((row * cols + box.cols.begin) * sample_bytes(), rows.first(run_bytes), jobs);
      rows = rows.subspan(run_bytes);
    }
    return jobs;
  }

  /// Each step reads whole rows of one part, or a piece of one row.
  void read_run(Index position, Bytes to, Jobs& jobs) {
    while (!to.empty()) {
      const auto index = std::ranges::upper_bound(starts_, position) - starts_.begin() - 1;
      const FlatPart& part = parts_.at(index);
      const Index size = size_of(part.reader->info().encoding.type);
      const Index cols = part.reader->info().shape.cols;
      const Index first = (part.bytes.begin + position - starts_[index]) / size;
      const Index wanted = std::min(std::ssize(to), starts_[index + 1] - position) / size;
      const Index col = first % cols;
      const Box box{
          Range{0, col == 0 ? std::max<Index>(1, wanted / cols) : 1}.shifted(first / cols),
          {col, std::min(cols, col + wanted)}};
      std::ranges::move(part.reader->read(box, to), std::back_inserter(jobs));
      position += box.shape().count() * size;
      to = to.subspan(box.shape().count() * size);
    }
  }

  std::vector<FlatPart> parts_;
  std::vector<Index> starts_;  ///< Of each part, and the end of the last.
  std::set<RasterReader*> readers_;
};

}  // namespace

FlatPart FlatPart::all_of(std::shared_ptr<RasterReader> reader) {
  const Index size = reader->info().shape.count() * size_of(reader->info().encoding.type);
  return {std::move(reader), {0, size}};
}

std::unique_ptr<RasterReader> make_flat_reader(RasterInfo info, std::vector<FlatPart> parts) {
  return std::make_unique<FlatReader>(std::move(info), std::move(parts));
}

}  // namespace halocorr
