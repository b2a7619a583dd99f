#pragma once

#include <span>
#include <vector>

#include "runtime/stream.hpp"

// Copies between the host and a stream's device that wait for the stream.

namespace halocorr {

inline Buffer upload(const Stream& stream, ConstBytes bytes) {
  Buffer buffer(stream.memory(), std::ssize(bytes));
  stream.copy(buffer.bytes(), bytes);
  stream.synchronize();
  return buffer;
}

template <typename T>
std::vector<T> download(const Stream& stream, const T* from, Index count) {
  std::vector<T> values(count);
  stream.copy(std::as_writable_bytes(std::span(values)), std::as_bytes(std::span(from, count)));
  stream.synchronize();
  return values;
}

/// All of a buffer that holds values of `T`.
template <typename T>
std::vector<T> download(const Stream& stream, const Buffer& from) {
  return download(stream, reinterpret_cast<const T*>(from.data()), from.size() / Index{sizeof(T)});
}

}  // namespace halocorr
