#include <fmt/format.h>

#include "io/files/file.hpp"
#include "io/hdf5/chunk_codec.hpp"
#include "io/hdf5/chunk_index.hpp"
#include "io/hdf5/dataset.hpp"
#include "io/raster/block_reader.hpp"

namespace halocorr::hdf5 {
namespace {

/// HDF5 walks the whole index to find one chunk's address. With more chunks than this and no
/// `ChunkIndex`, it is quicker to have HDF5 fetch the stored bytes, on the one thread that may.
constexpr Index most_chunks_to_locate = 4096;

class ChunkReader final : public BlockReader {
 public:
  ChunkReader(Dataset dataset, ChunkCodec codec)
      : BlockReader(dataset.info, dataset.chunk),
        check_(Check::reading(info().name)),
        dataset_(std::move(dataset)),
        codec_(codec),
        file_(File::open_to_read(info().files.back())),
        file_size_(file_.open()->size()),
        fill_(check_.size(H5Tget_size(dataset_.samples.memory_type.get()))) {
    H5D_fill_value_t status{};
    check_(H5Pfill_value_defined(dataset_.creation.get(), &status));
    if (status == H5D_FILL_VALUE_USER_DEFINED) {
      check_(H5Pget_fill_value(dataset_.creation.get(), dataset_.samples.memory_type.get(),
                               fill_.data()));
    }
    // The reader of each plane of a cube would hold the index of all.
    if (fetches() && info().bands == 1)
      index_ = ChunkIndex::read(check_, dataset_.id.get(), *file_.open());
    dataset_.rest();
  }

  /// Fetched chunks wait for their jobs, whether or not they are kept once decoded.
  [[nodiscard]] Index working_bytes(Shape box_shape, int threads) const override {
    const Index waiting = fetches() && !is_caching() ? blocks_in(box_shape) * block_bytes() : 0;
    return BlockReader::working_bytes(box_shape, threads) + waiting;
  }

 private:
  [[nodiscard]] bool fetches() const {
    const Index chunks = info().bands * ceil_div(info().shape.rows, dataset_.chunk.rows) *
                         ceil_div(info().shape.cols, dataset_.chunk.cols);
    return !index_ && chunks > most_chunks_to_locate;
  }

  void located() override { dataset_.rest(); }

  Decoder locate(Box chunk) override {
    const std::vector<hsize_t> start = dataset_.position(chunk.rows.begin, chunk.cols.begin);
    if (index_) {
      const StoredChunk* const entry = index_->find(start);
      return entry == nullptr ? filler() : reader_of(chunk, *entry);
    }
    dataset_.wake();
    if (fetches()) return fetch(chunk, start);
    StoredChunk entry{};
    check_(H5Dget_chunk_info_by_coord(dataset_.id.get(), start.data(), &entry.skipped_filters,
                                      &entry.address, &entry.size));
    return entry.address == HADDR_UNDEF ? filler() : reader_of(chunk, entry);
  }

  [[nodiscard]] Decoder filler() const {
    return [this](Bytes samples) { fill(samples); };
  }

  void count_stored(Box chunk, haddr_t address, hsize_t size) {
    const auto file_size = static_cast<hsize_t>(file_size_);
    if (size == 0 || size > file_size || address > file_size - size) refuse(chunk);
    count_read(static_cast<Index>(size));
  }

  Decoder reader_of(Box chunk, StoredChunk entry) {
    count_stored(chunk, entry.address, entry.size);
    return [=, this](Bytes samples) {
      thread_local std::vector<std::byte> buffer;
      const Bytes stored = at_least(buffer, entry.size);
      file_.open()->read_at(static_cast<Index>(entry.address), stored);
      if (!codec_.decode(stored, entry.skipped_filters, samples)) refuse(chunk);
    };
  }

  Decoder fetch(Box chunk, const std::vector<hsize_t>& start) {
    const hid_t id = dataset_.id.get();
    hsize_t size = 0;
    if (H5Dget_chunk_storage_size(id, start.data(), &size) < 0 || size == 0) {
      check_readable(start);
      return filler();
    }
    count_stored(chunk, 0, size);
    std::vector<std::byte> stored(size);
    unsigned skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = size;
    check_(H5Dread_chunk2(id, H5P_DEFAULT, start.data(), &skipped_filters, stored.data(), &room));
#else
    check_(H5Dread_chunk(id, H5P_DEFAULT, start.data(), &skipped_filters, stored.data()));
#endif
    return [=, this, stored = std::move(stored)](Bytes samples) {
      if (!codec_.decode(stored, skipped_filters, samples)) refuse(chunk);
    };
  }

  /// A chunk without a size was never written, unless the index is damaged. Then this fails.
  void check_readable(const std::vector<hsize_t>& position) const {
    const Id stored = check_.own(H5Dget_space(dataset_.id.get()));
    check_(H5Sselect_elements(stored.get(), H5S_SELECT_SET, 1, position.data()));
    std::vector<std::byte> sample(fill_.size());
    check_(H5Dread(dataset_.id.get(), dataset_.samples.memory_type.get(),
                   check_.own(H5Screate(H5S_SCALAR)).get(), stored.get(), H5P_DEFAULT,
                   sample.data()));
  }

  void fill(Bytes samples) const {
    for (auto to = samples.begin(); to != samples.end();) to = std::ranges::copy(fill_, to).out;
  }

  [[noreturn]] void refuse(Box chunk) const {
    throw InputError(
        fmt::format("{} has a corrupt chunk at {},{}. Copy or download the file again.",
                    info().name, chunk.rows.begin, chunk.cols.begin));
  }

  Check check_;
  Dataset dataset_;
  ChunkCodec codec_;
  InputFile file_;
  Index file_size_;
  std::vector<std::byte> fill_;
  std::optional<ChunkIndex> index_;
};

/// HDF5 versions disagree on whether a chunk's address counts the user block.
bool has_user_block(const Check& check, hid_t dataset) {
  const Id file = check.own(H5Iget_file_id(dataset));
  hsize_t size = 0;
  check(H5Pget_userblock(check.own(H5Fget_create_plist(file.get())).get(), &size));
  return size != 0;
}

/// Where one axis alone can grow, and not the first, HDF5 1.10 gives the wrong chunk's address.
bool only_a_later_axis_can_grow(const Check& check, hid_t dataset) {
  std::vector<hsize_t> most(shape_of(check, dataset).size());
  check(H5Sget_simple_extent_dims(check.own(H5Dget_space(dataset)).get(), nullptr, most.data()));
  return most[0] != H5S_UNLIMITED && std::ranges::count(most, H5S_UNLIMITED) == 1;
}

/// Whether the chunks form a regular grid of blocks over the raster.
bool chunks_are_blocks(const Dataset& dataset) {
  const RasterInfo& info = dataset.info;
  return dataset.chunk.count() > 0 && dataset.chunk_planes() == 1 &&
         (info.planes == 1 || info.plane_shape().rows % dataset.chunk.rows == 0);
}

std::optional<ChunkCodec> codec_for(const Dataset& dataset) {
  if (!chunks_are_blocks(dataset) || !dataset.samples.as_stored) return std::nullopt;
  const Check check = Check::reading(dataset.info.name);
  if (std::array<hsize_t, 3> sides{}; dataset.parts_last) {
    check(H5Pget_chunk(dataset.creation.get(), sides.size(), sides.data()));
    if (sides[2] != 2) return std::nullopt;
  }
  unsigned options = 0;
  check(H5Pget_chunk_opts(dataset.creation.get(), &options));
  if (options != 0 || has_user_block(check, dataset.id.get()) ||
      only_a_later_axis_can_grow(check, dataset.id.get()))
    return std::nullopt;
  const auto element =
      static_cast<Index>(check.size(H5Tget_size(dataset.samples.memory_type.get())));
  return ChunkCodec::of(check, dataset.creation.get(), element);
}

}  // namespace

std::unique_ptr<RasterReader> try_chunk_reader(Dataset& dataset) {
  const auto codec = codec_for(dataset);
  return codec ? std::make_unique<ChunkReader>(std::move(dataset), *codec) : nullptr;
}

}  // namespace halocorr::hdf5
