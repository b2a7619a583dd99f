#include "io/hdf5/chunk_tree.hpp"

#include <algorithm>
#include <optional>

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
  for (std::size_t i = 0; i < blocks.size(); ++i) {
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

struct TreeWalk {
  const File& file;
  const ChunkVisitor& visit;
  std::vector<hsize_t> position;
  Index nodes_left;

  /// Visits the chunks below a node, whose level must be under `above`.
  // NOLINTNEXTLINE(misc-no-recursion): each level is lower than the one before.
  bool descend(Index address, Index above) {
    constexpr Index head_bytes = 24;
    const Fields head(file, address, head_bytes);
    const Index level = head.at(5, 1);
    if (!head.starts_with("TREE\1") || level >= above || --nodes_left < 0) return false;
    // A key has the chunk's size, its skipped filters, its position and one more number.
    const Index key_bytes = 8 + 8 * (std::ssize(position) + 1);
    const Fields node(file, address + head_bytes, head.at(6, 2) * (key_bytes + 8));
    for (Index key = 0; key < node.size(); key += key_bytes + 8) {
      const Index child = node.at(key + key_bytes, 8);
      if (level > 0) {
        if (!descend(child, level)) return false;
        continue;
      }
      for (Index axis = 0; axis < std::ssize(position); ++axis)
        position[axis] = node.at(key + 8 + 8 * axis, 8);
      visit(position, {static_cast<haddr_t>(child), static_cast<hsize_t>(node.at(key, 4)),
                       static_cast<unsigned>(node.at(key + 4, 4))});
    }
    return true;
  }
};

}  // namespace

bool visit_chunk_tree(const File& file, Index header, Index dimensions, Index count,
                      const ChunkVisitor& visit) {
  const std::optional<Index> root = find_tree(file, header);
  TreeWalk walk{file, visit, std::vector<hsize_t>(dimensions), 2 * count + 1};
  return root && walk.descend(*root, 64);
}

}  // namespace halocorr::hdf5
