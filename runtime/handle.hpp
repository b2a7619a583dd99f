#pragma once

#include <utility>

namespace halocorr {

/// Sole owner of a C resource. The destructor cannot report a failure of `Close`; where that
/// matters, `release` the value and close it with a check.
template <typename Value, auto Close, Value Empty = Value{}>
class Handle {
 public:
  Handle() = default;
  explicit Handle(Value value) : value_(value) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  Handle(Handle&& other) noexcept : value_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Handle() {
    if (value_ != Empty) Close(value_);
  }

  [[nodiscard]] Value get() const { return value_; }
  [[nodiscard]] Value release() { return std::exchange(value_, Empty); }
  explicit operator bool() const { return value_ != Empty; }

 private:
  Value value_ = Empty;
};

}  // namespace halocorr
