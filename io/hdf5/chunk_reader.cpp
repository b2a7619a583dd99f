#include <fmt/core.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "io/file.hpp"
#include "io/hdf5/chunk_codec.hpp"
#include "io/hdf5/dataset.hpp"

namespace halocorr::hdf5 {
namespace {

/// HDF5 1.10 walks the whole index to find one chunk's address. With more chunks than this, it is
/// quicker to have HDF5 fetch the stored bytes, and leave the workers only to inflate them.
constexpr Index most_chunks_to_locate = 4096;

/// Decoded by the first job that needs it, and freed after the last.
struct Chunk {
  Box box;
  Index address = 0;
  Index stored_size = 0;  ///< 0 if it was never written.
  unsigned skipped_filters = 0;
  std::vector<std::byte> stored;
  std::vector<std::byte> samples;
  bool damaged = false;
  std::mutex decoding;
};

class ChunkReader final : public RasterReader {
 public:
  ChunkReader(Dataset dataset, ChunkCodec codec)
      : RasterReader(dataset.info),
        check_(Check::reading(info().name)),
        dataset_(std::move(dataset)),
        codec_(codec),
        file_(File::open_to_read(info().files.back())),
        file_size_(file_.size()),
        fill_(sample_bytes()) {
    H5D_fill_value_t status{};
    check_(H5Pfill_value_defined(dataset_.creation.get(), &status));
    if (status == H5D_FILL_VALUE_USER_DEFINED) {
      check_(H5Pget_fill_value(dataset_.creation.get(), dataset_.samples.memory_type.get(),
                               fill_.data()));
    }
  }

  [[nodiscard]] Index working_bytes(Shape box_shape, int threads) const override {
    // A box need not start where a chunk does.
    const auto spanned = [](Index length, Index step, Index whole) {
      return std::min(ceil_div(length, step) + 1, ceil_div(whole, step));
    };
    const Index in_flight = spanned(box_shape.rows, dataset_.chunk.rows, info().shape.rows) *
                            spanned(box_shape.cols, dataset_.chunk.cols, info().shape.cols);
    return (caching_ ? in_flight + 2 * std::min<Index>(threads, in_flight) : 3 * Index{threads}) *
           chunk_bytes();
  }

  bool drop_cache() override { return std::exchange(caching_, false); }

 private:
  using Corner = std::pair<Index, Index>;

  [[nodiscard]] Index chunk_bytes() const { return dataset_.chunk.count() * sample_bytes(); }

  Jobs plan_read(Box box, Bytes rows) override {
    std::erase_if(cache_, [&](const auto& entry) {
      return entry.second->box.rows.end <= box.rows.begin ||
             entry.second->box.cols.end <= box.cols.begin;
    });
    const Shape step = dataset_.chunk;
    Jobs jobs;
    for (Index row = round_down(box.rows.begin, step.rows); row < box.rows.end; row += step.rows) {
      for (Index col = round_down(box.cols.begin, step.cols); col < box.cols.end;
           col += step.cols) {
        jobs.emplace_back([this, box, rows, chunk = find({row, col})]() mutable {
          decode(*chunk);
          copy_out(*std::exchange(chunk, {}), box, rows);
        });
      }
    }
    return jobs;
  }

  std::shared_ptr<Chunk> find(Corner corner) {
    if (!caching_) return locate(corner);
    auto& chunk = cache_[corner];
    if (!chunk) chunk = locate(corner);
    return chunk;
  }

  std::shared_ptr<Chunk> locate(Corner corner) {
    const auto [row, col] = corner;
    const Shape step = dataset_.chunk;
    const std::array start{static_cast<hsize_t>(row), static_cast<hsize_t>(col)};
    const hid_t id = dataset_.id.get();
    auto chunk = std::make_shared<Chunk>();
    chunk->box = {{row, row + step.rows}, {col, col + step.cols}};

    const Index chunks =
        ceil_div(info().shape.rows, step.rows) * ceil_div(info().shape.cols, step.cols);
    hsize_t size = 0;
    const bool many = chunks > most_chunks_to_locate;
    if (many && (H5Dget_chunk_storage_size(id, start.data(), &size) < 0 || size == 0)) {
      check_readable(start);
      return chunk;
    }
    const bool fetch = many && caching_;
    haddr_t address = 0;
    if (!fetch) {
      check_(
          H5Dget_chunk_info_by_coord(id, start.data(), &chunk->skipped_filters, &address, &size));
      if (address == HADDR_UNDEF) return chunk;
    }
    const auto file_size = static_cast<hsize_t>(file_size_);
    if (size == 0 || size > file_size || address > file_size - size) refuse(*chunk);
    chunk->address = static_cast<Index>(address);
    chunk->stored_size = static_cast<Index>(size);
    count_read(chunk->stored_size);
    if (fetch) {
      chunk->stored.resize(size);
      check_(H5Dread_chunk(id, H5P_DEFAULT, start.data(), &chunk->skipped_filters,
                           chunk->stored.data()));
    }
    return chunk;
  }

  /// A chunk without a size was never written, unless the index is damaged. Then this fails.
  void check_readable(std::array<hsize_t, 2> position) const {
    const Id stored = check_.own(H5Dget_space(dataset_.id.get()));
    check_(H5Sselect_elements(stored.get(), H5S_SELECT_SET, 1, position.data()));
    std::vector<std::byte> sample(fill_.size());
    check_(H5Dread(dataset_.id.get(), dataset_.samples.memory_type.get(),
                   check_.own(H5Screate(H5S_SCALAR)).get(), stored.get(), H5P_DEFAULT,
                   sample.data()));
  }

  void decode(Chunk& chunk) const {
    const std::lock_guard lock(chunk.decoding);
    if (!chunk.samples.empty()) return;
    std::vector<std::byte> samples(chunk_bytes());
    std::vector<std::byte> stored = std::move(chunk.stored);
    if (chunk.stored_size == 0) {
      for (auto to = samples.begin(); to != samples.end();) to = std::ranges::copy(fill_, to).out;
    } else {
      if (chunk.damaged) refuse(chunk);
      if (stored.empty()) {
        stored.resize(chunk.stored_size);
        file_.read_at(chunk.address, stored);
      }
      chunk.damaged = !codec_.decode(stored, chunk.skipped_filters, samples);
      if (chunk.damaged) refuse(chunk);
    }
    chunk.samples = std::move(samples);
  }

  void copy_out(const Chunk& chunk, Box box, Bytes rows) const {
    const Box part{chunk.box.rows.within(box.rows), chunk.box.cols.within(box.cols)};
    const auto offset_in = [&](Box outer, Index row) {
      return ((row - outer.rows.begin) * outer.cols.size() + part.cols.begin - outer.cols.begin) *
             sample_bytes();
    };
    for (Index row = part.rows.begin; row < part.rows.end; ++row) {
      std::memcpy(&rows[offset_in(box, row)], &chunk.samples[offset_in(chunk.box, row)],
                  part.cols.size() * sample_bytes());
    }
  }

  [[noreturn]] void refuse(const Chunk& chunk) const {
    throw InputError(
        fmt::format("{} has a corrupt chunk at {},{}. Copy or download the file again.",
                    info().name, chunk.box.rows.begin, chunk.box.cols.begin));
  }

  Check check_;
  Dataset dataset_;
  ChunkCodec codec_;
  File file_;
  Index file_size_;
  std::vector<std::byte> fill_;
  bool caching_ = true;
  std::map<Corner, std::shared_ptr<Chunk>> cache_;
};

/// HDF5 versions disagree on whether a chunk's address counts the user block.
bool has_user_block(const Check& check, hid_t dataset) {
  const Id file = check.own(H5Iget_file_id(dataset));
  hsize_t size = 0;
  check(H5Pget_userblock(check.own(H5Fget_create_plist(file.get())).get(), &size));
  return size != 0;
}

/// Where the columns alone can grow, HDF5 1.10 gives the address of the wrong chunk.
bool only_columns_can_grow(const Check& check, hid_t dataset) {
  std::array<hsize_t, 2> most{};
  check(H5Sget_simple_extent_dims(check.own(H5Dget_space(dataset)).get(), nullptr, most.data()));
  return most[0] != H5S_UNLIMITED && most[1] == H5S_UNLIMITED;
}

std::optional<ChunkCodec> codec_for(const Dataset& dataset) {
  if (dataset.chunk.count() == 0 || !dataset.samples.as_stored) return std::nullopt;
  const Check check = Check::reading(dataset.info.name);
  unsigned options = 0;
  check(H5Pget_chunk_opts(dataset.creation.get(), &options));
  if (options != 0 || has_user_block(check, dataset.id.get()) ||
      only_columns_can_grow(check, dataset.id.get()))
    return std::nullopt;
  return ChunkCodec::of(check, dataset.creation.get(), size_of(dataset.info.encoding.type));
}

}  // namespace

std::unique_ptr<RasterReader> try_chunk_reader(Dataset& dataset) {
  const auto codec = codec_for(dataset);
  return codec ? std::make_unique<ChunkReader>(std::move(dataset), *codec) : nullptr;
}

}  // namespace halocorr::hdf5
