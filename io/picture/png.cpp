#include <fmt/core.h>
#include <png.h>

#include "io/file.hpp"
#include "io/picture/canvas.hpp"
#include "runtime/error.hpp"

namespace halocorr {

void save_png(const Canvas& canvas, const std::string& path) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = static_cast<png_uint_32>(canvas.shape().rows);
  image.width = static_cast<png_uint_32>(canvas.shape().cols);
  image.format = PNG_FORMAT_RGB;
  image.flags = PNG_IMAGE_FLAG_FAST;

  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> encoded(size);
  if (png_image_write_to_memory(&image, encoded.data(), &size, 0, canvas.pixels().data(), 0,
                                nullptr) == 0) {
    throw RunError(fmt::format("cannot encode {}: {}.", path, image.message));
  }
  write_whole_file(path, std::span(encoded).first(size));
}

}  // namespace halocorr
