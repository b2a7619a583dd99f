#pragma once

#include <complex>
#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/sample_type.hpp"
#include "runtime/stream.hpp"

// Images and scalars in host or GPU memory. Whatever is refused throws an `InputError`.

namespace halocorr::image {

/// The size of a stack of planes. A scalar has the shape 0x0, and one value.
struct Extent {
  Shape shape;
  Index planes = 1;

  [[nodiscard]] constexpr bool is_scalar() const { return shape == Shape{}; }
  [[nodiscard]] constexpr Index count() const { return is_scalar() ? 1 : planes * shape.count(); }
  friend constexpr bool operator==(Extent, Extent) = default;
};

template <typename T>
concept Pixel = std::same_as<T, float> || std::same_as<T, double> ||
                std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// What `Image` and `Scalar` have in common. It can be moved, and not copied.
class Array {
 public:
  Array(Array&&) noexcept = default;
  Array& operator=(Array&&) noexcept = default;

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] SampleType type() const { return type_; }
  [[nodiscard]] Extent extent() const { return extent_; }

 protected:
  /// Allocates a scalar.
  Array(Device device, SampleType type);

  /// Allocates an image, unless it is given `borrowed` memory.
  Array(Device device, SampleType type, Extent extent, std::optional<void*> borrowed);
  ~Array() = default;

  template <Pixel T>
  static constexpr SampleType type_of() {
    if (std::floating_point<T>) return sizeof(T) == 4 ? SampleType::float32 : SampleType::float64;
    return sizeof(T) == 8 ? SampleType::complex64 : SampleType::complex128;
  }

  [[nodiscard]] void* memory() const { return memory_.get(); }
  void copy_from(const Stream& stream, ConstBytes values);
  void copy_to(const Stream& stream, Bytes values) const;

 private:
  friend class Calculator;
  friend class Expression;

  [[nodiscard]] Bytes bytes() const;

  Device device_;
  SampleType type_;
  Extent extent_;
  std::shared_ptr<std::byte> memory_;  ///< Shared with the expressions that read it.
};

/// One or more planes of pixels in row-major order, with nothing between the rows.
template <Pixel T>
class Image : public Array {
 public:
  /// Its pixels are not initialised. `Device::gpu` is the calling thread's current GPU.
  Image(Device device, Shape shape, Index planes = 1)
      : Image(device, {shape, planes}, std::nullopt) {}

  /// An image in the caller's memory, which must outlast all that uses it.
  static Image borrow(T* pixels, Device device, Shape shape, Index planes = 1) {
    return Image(device, {shape, planes}, pixels);
  }

  [[nodiscard]] Shape shape() const { return extent().shape; }
  [[nodiscard]] Index planes() const { return extent().planes; }

  /// In the memory of its device.
  [[nodiscard]] T* data() { return static_cast<T*>(memory()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory()); }

  /// Copies every pixel from the host, and waits for the stream.
  void upload(const Stream& stream, std::span<const T> pixels) {
    copy_from(stream, std::as_bytes(pixels));
  }

  /// Waits for the stream.
  [[nodiscard]] std::vector<T> download(const Stream& stream) const {
    std::vector<T> pixels(extent().count());
    copy_to(stream, std::as_writable_bytes(std::span(pixels)));
    return pixels;
  }

 private:
  Image(Device device, Extent extent, std::optional<void*> borrowed)
      : Array(device, type_of<T>(), extent, borrowed) {}
};

/// One number on a device, where later expressions can read it without waiting for it.
template <Pixel T = double>
  requires std::same_as<decltype(std::real(T{})), double>
class Scalar : public Array {
 public:
  explicit Scalar(Device device) : Array(device, type_of<T>()) {}

  /// In the memory of its device.
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory()); }

  /// Waits for the stream.
  [[nodiscard]] T download(const Stream& stream) const {
    T value{};
    copy_to(stream, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
};

}  // namespace halocorr::image
