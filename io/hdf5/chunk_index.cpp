#include "io/hdf5/chunk_index.hpp"

#include <algorithm>

namespace halocorr::hdf5 {
namespace {

/// Reads the little-endian fields of a structure in the file. All beyond its end reads as 0.
class Fields {
 public:
  Fields(const File& file, Index address, Index size) {
    constexpr Index largest = Index{1} << 24;
    if (address < 0 || size < 0 || address > file.size()) return;
    bytes_.resize(std::min({size, largest, file.size() - address}));
    file.read_at(address, std::as_writable_bytes(std::span(bytes_)));
  }

  [[nodiscard]] bool starts_with(std::string_view mark) const { return bytes_.starts_with(mark); }
  [[nodiscard]] Index size() const { return std::ssize(bytes_); }

  [[nodiscard]] Index at(Index offset, Index width) const {
    std::uint64_t value = 0;
    for (Index i = std::min(offset + width, size()) - 1; i >= offset; --i)
      value = value << 8U | static_cast<unsigned char>(bytes_[i]);
    return static_cast<Index>(value);
  }

 private:
  std::string bytes_;
};

/// The address of the B-tree, from the layout message in the dataset's object header.
std::optional<Index> find_tree(const File& file, Index header) {
  constexpr Index layout = 0x08;
  constexpr Index continuation = 0x10;
  const Fields head(file, header, 64);
  const bool is_new = head.starts_with("OHDR");
  const Index flags = is_new ? head.at(5, 1) : 0;
  // A new header may hold times and limits before its size, and an order in each message.
  const Index size_at = is_new ? 6 + (flags & 0x20) / 2 + (flags & 0x10) / 4 : 8;
  const Index size_width = is_new ? Index{1} << (flags & 3) : 4;
  const Index type_width = is_new ? 1 : 2;
  const Index prefix = is_new ? 4 + (flags & 4) / 2 : 8;
  std::vector<Fields> blocks{
      {file, header + (is_new ? size_at + size_width : 16), head.at(size_at, size_width)}};
  for (std::size_t i = 0; i < blocks.size() && i < 64; ++i) {
    const Fields block = blocks[i];
    const Index frame = is_new && i > 0 ? 4 : 0;  // A signature before, and a checksum after.
    for (Index at = frame; at + prefix <= block.size() - frame;
         at += prefix + block.at(at + type_width, 2)) {
      const Index type = block.at(at, type_width);
      const Index data = at + prefix;
      if (type == continuation && blocks.size() < 64)
        blocks.emplace_back(file, block.at(data, 8), block.at(data + 8, 8));
      if (type != layout) continue;
      const bool is_chunked_version_3 = block.at(data, 1) == 3 && block.at(data + 1, 1) == 2;
      return is_chunked_version_3 ? std::optional(block.at(data + 3, 8)) : std::nullopt;
    }
  }
  return std::nullopt;
}

std::optional<Index> header_address([[maybe_unused]] const Check& check,
                                    [[maybe_unused]] hid_t dataset) {
#if H5_VERSION_GE(1, 12, 0)
  return std::nullopt;
#else
  H5O_info_t info{};
  check(H5Oget_info2(dataset, &info, H5O_INFO_BASIC));
  return static_cast<Index>(info.addr);
#endif
}

}  // namespace

std::optional<ChunkIndex> ChunkIndex::read(const Check& check, hid_t dataset, const File& file) {
  const std::optional<Index> header = header_address(check, dataset);
  const std::optional<Index> tree = header ? find_tree(file, *header) : std::nullopt;
  if (!tree) return std::nullopt;
  hsize_t count = 0;
  check(H5Dget_num_chunks(dataset, check.own(H5Dget_space(dataset)).get(), &count));
  ChunkIndex index;
  index.sides_ = shape_of(check, dataset);
  auto nodes_left = static_cast<Index>(2 * count + 1);
  if (!index.add_node(file, *tree, 64, nodes_left)) return std::nullopt;
  const std::vector<Entry>& entries = index.entries_;
  hsize_t bytes = 0;
  for (const Entry& entry : entries) bytes += entry.size;
  if (entries.size() != count || bytes != H5Dget_storage_size(dataset) ||
      std::ranges::adjacent_find(entries, std::greater_equal(), &Entry::start) != entries.end())
    return std::nullopt;
  return index;
}

// NOLINTNEXTLINE(misc-no-recursion): each level is lower than the one before.
bool ChunkIndex::add_node(const File& file, Index address, Index above, Index& nodes_left) {
  constexpr Index head_bytes = 24;
  const Fields head(file, address, head_bytes);
  const Index level = head.at(5, 1);
  if (!head.starts_with("TREE\1") || level >= above || --nodes_left < 0) return false;
  // A key has the chunk's size, its skipped filters, its position and one more number.
  const Index key_bytes = 8 + 8 * (std::ssize(sides_) + 1);
  const Fields node(file, address + head_bytes, head.at(6, 2) * (key_bytes + 8));
  std::vector<hsize_t> position(sides_.size());
  for (Index key = 0; key < node.size(); key += key_bytes + 8) {
    const Index child = node.at(key + key_bytes, 8);
    if (level > 0) {
      if (!add_node(file, child, level, nodes_left)) return false;
      continue;
    }
    for (Index axis = 0; axis < std::ssize(sides_); ++axis) {
      position[axis] = node.at(key + 8 + 8 * axis, 8);
      if (position[axis] >= static_cast<hsize_t>(sides_[axis])) return false;
    }
    entries_.push_back({start_of(position), static_cast<haddr_t>(child),
                        static_cast<hsize_t>(node.at(key, 4)),
                        static_cast<unsigned>(node.at(key + 4, 4))});
  }
  return true;
}

Index ChunkIndex::start_of(std::span<const hsize_t> position) const {
  Index start = 0;
  for (std::size_t axis = 0; axis < sides_.size(); ++axis)
    start = start * sides_[axis] + static_cast<Index>(position[axis]);
  return start;
}

const ChunkIndex::Entry* ChunkIndex::find(const std::vector<hsize_t>& position) const {
  const Index start = start_of(position);
  const auto found = std::ranges::lower_bound(entries_, start, {}, &Entry::start);
  return found != entries_.end() && found->start == start ? &*found : nullptr;
}

}  // namespace halocorr::hdf5
