#include "io/block_reader.hpp"

#include <cstring>
#include <mutex>

namespace halocorr {

/// The memory of blocks that have been passed. Fresh pages would cost as much as decoding.
class BlockReader::Spares {
 public:
  std::vector<std::byte> take() {
    const std::lock_guard lock(mutex_);
    if (buffers_.empty()) return {};
    std::vector<std::byte> buffer = std::move(buffers_.back());
    buffers_.pop_back();
    return buffer;
  }

  void keep(std::vector<std::byte> buffer) {
    const std::lock_guard lock(mutex_);
    buffers_.push_back(std::move(buffer));
  }

 private:
  std::mutex mutex_;
  std::vector<std::vector<std::byte>> buffers_;
};

/// Decoded by the first job that needs it, and freed after the last.
class BlockReader::Block {
 public:
  Block(Box box, Index sample_bytes, Decoder decoder, std::shared_ptr<Spares> spares)
      : box_(box),
        sample_bytes_(sample_bytes),
        decoder_(std::move(decoder)),
        spares_(std::move(spares)) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() {
    if (spares_ && !samples_.empty()) spares_->keep(std::move(samples_));
  }

  [[nodiscard]] Box box() const { return box_; }

  void copy_out(Box wanted, Bytes rows) {
    decode();
    const Box part{box_.rows.within(wanted.rows), box_.cols.within(wanted.cols)};
    const auto offset_in = [&](Box outer, Index row) {
      return ((row - outer.rows.begin) * outer.cols.size() + part.cols.begin - outer.cols.begin) *
             sample_bytes_;
    };
    for (Index row = part.rows.begin; row < part.rows.end; ++row) {
      std::memcpy(&rows[offset_in(wanted, row)], &samples_[offset_in(box_, row)],
                  part.cols.size() * sample_bytes_);
    }
  }

 private:
  void decode() {
    const std::lock_guard lock(decoding_);
    if (!decoder_) return;
    if (spares_) samples_ = spares_->take();
    samples_.resize(box_.shape().count() * sample_bytes_);
    decoder_(samples_);
    decoder_ = nullptr;
  }

  Box box_;
  Index sample_bytes_;
  Decoder decoder_;
  std::shared_ptr<Spares> spares_;
  std::vector<std::byte> samples_;
  std::mutex decoding_;
};

BlockReader::BlockReader(RasterInfo info, Shape block)
    : RasterReader(std::move(info)), block_(block), spares_(std::make_shared<Spares>()) {}

Index BlockReader::working_bytes(Shape box_shape, int threads) const {
  // A box need not start where a block does.
  const auto spanned = [](Index length, Index step, Index whole) {
    return std::min(ceil_div(length, step) + 1, ceil_div(whole, step));
  };
  const Index in_flight = spanned(box_shape.rows, block_.rows, info().shape.rows) *
                          spanned(box_shape.cols, block_.cols, info().shape.cols);
  return (caching_ ? in_flight + 2 * std::min<Index>(threads, in_flight) : 3 * Index{threads}) *
         block_bytes();
}

Jobs BlockReader::plan_read(Box box, Bytes rows) {
  std::erase_if(cache_, [&](const auto& entry) {
    return entry.second->box().rows.end <= box.rows.begin ||
           entry.second->box().cols.end <= box.cols.begin;
  });
  Jobs jobs;
  for (Index row = round_down(box.rows.begin, block_.rows); row < box.rows.end;
       row += block_.rows) {
    for (Index col = round_down(box.cols.begin, block_.cols); col < box.cols.end;
         col += block_.cols) {
      jobs.emplace_back([box, rows, block = find(row, col)]() mutable {
        std::exchange(block, {})->copy_out(box, rows);
      });
    }
  }
  return jobs;
}

std::shared_ptr<BlockReader::Block> BlockReader::find(Index row, Index col) {
  const Box box{{row, row + block_.rows}, {col, col + block_.cols}};
  if (!caching_) return std::make_shared<Block>(box, sample_bytes(), locate(box), nullptr);
  const auto known = cache_.find({row, col});
  if (known != cache_.end()) return known->second;
  auto block = std::make_shared<Block>(box, sample_bytes(), locate(box), spares_);
  return cache_[{row, col}] = std::move(block);
}

}  // namespace halocorr
