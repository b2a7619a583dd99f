#include "src/in_memory/band.hpp"

#include "kernels/gather/gather.hpp"

namespace halocorr::in_memory {
namespace {

Gathering gathering_of(const Array& array, std::byte* to) {
  return {array.data,     array.shape,    size_of(array.encoding.type),
          array.row_step, array.col_step, to};
}

}  // namespace

RasterView Band::read(const Array& array) {
  if (!array) return {};
  if (array.device != stream_.device() || !array.is_raster() || array.is_dense())
    return read_dense(array);
  return {array.data, array.shape, array.encoding,
          array.row_step / size_of(array.encoding.type) - array.shape.cols};
}

RasterView Band::read_dense(const Array& array) {
  if (array.device == stream_.device() && array.is_dense())
    return {array.data, array.shape, array.encoding};
  const Bytes room = arena_.take_bytes(array.shape.rows * array.row_bytes());
  copy(array, room);
  return {room.data(), array.shape, array.encoding};
}

void Band::copy(const Array& array, Bytes to) {
  if (workers_ == nullptr) return;
  const Index bytes = array.shape.rows * array.row_bytes();
  if (array.device == Device::gpu && stream_.device() == Device::cpu)
    throw std::invalid_argument("a call on the CPU was given an array on a GPU");
  if (stream_.device() == Device::gpu && array.is_dense())
    return stream_.copy(to, ConstBytes(array.data, bytes));
  if (array.device == stream_.device()) return gather_rows(stream_, gathering_of(array, to.data()));
  // CUDA has taken all of this buffer by the time that the copy returns, since it is not pinned.
  const Buffer dense(Memory::host, bytes);
  gather_rows(Stream(*workers_), gathering_of(array, dense.data()));
  stream_.copy(to, dense.bytes());
}

std::byte* Band::room_for(const Planes& planes, Range rows) {
  if (planes.data == nullptr) return nullptr;
  if (planes.device == stream_.device() && (planes.count == 1 || rows.size() == planes.rows))
    return planes.row(0, rows.begin);
  auto* const room = arena_.take<std::byte>(planes.count * rows.size() * planes.row_bytes);
  deliveries_.push_back({room, planes, rows});
  return room;
}

void Band::deliver() const {
  for (const auto& [from, to, rows] : deliveries_) {
    const Index bytes = rows.size() * to.row_bytes;
    for (Index plane = 0; plane < to.count; ++plane)
      stream_.copy(Bytes(to.row(plane, rows.begin), bytes),
                   ConstBytes(from + plane * bytes, bytes));
  }
}

}  // namespace halocorr::in_memory
