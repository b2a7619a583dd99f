#pragma once

#include <vector>

#include "kernels/common/arena.hpp"
#include "src/in_memory/array.hpp"

namespace halocorr::in_memory {

/// Gives a kernel the inputs, outputs and scratch memory for some rows. What is already on the
/// stream's device, in a layout that kernels take, is used where it is. The rest is copied.
class Band {
 public:
  /// It copies nothing, and only adds up the memory that it would need. Its pointers may be null.
  explicit Band(const Stream& stream) : stream_(stream) {}

  /// `workers` rearrange host arrays on their way to a GPU.
  Band(const Stream& stream, ThreadPool& workers, Bytes memory)
      : stream_(stream), workers_(&workers), arena_(memory) {}

  /// The view of a null array is null.
  RasterView read(const Array& array);

  /// For a kernel that takes no padding.
  RasterView read_dense(const Array& array);

  /// Copies an array to scratch memory, without padding.
  void copy(const Array& array, Bytes to);

  /// Room for the same rows of each plane, one plane after another.
  template <typename T>
  T* write(const Planes& planes, Range rows) {
    return reinterpret_cast<T*>(room_for(planes, rows));
  }

  template <typename T>
  View2D<T> write_rows(const Planes& plane, Range rows) {
    return {write<T>(plane, rows), {rows.size(), plane.row_bytes / Index{sizeof(T)}}};
  }

  Arena& arena() { return arena_; }

  /// After the kernel: starts copying its outputs to their planes.
  void deliver() const;

 private:
  struct Delivery {
    const std::byte* from;
    Planes to;
    Range rows;
  };

  std::byte* room_for(const Planes& planes, Range rows);

  const Stream& stream_;
  ThreadPool* workers_ = nullptr;  ///< Null while it only counts.
  Arena arena_;
  std::vector<Delivery> deliveries_;
};

}  // namespace halocorr::in_memory
