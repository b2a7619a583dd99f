#include "io/text_file.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include "io/file.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

/// As Windows PowerShell and Notepad's "Unicode" write it.
std::string from_utf16(std::string text, const std::string& path) {
  iconv_t opened = iconv_open("UTF-8", "UTF-16");
  const Handle<iconv_t, iconv_close> converter(
      reinterpret_cast<std::intptr_t>(opened) == -1 ? nullptr : opened);
  std::string converted(2 * text.size(), '\0');
  char* from = text.data();
  char* to = converted.data();
  std::size_t unread = text.size();
  std::size_t unused = converted.size();
  if (!converter || iconv(converter.get(), &from, &unread, &to, &unused) != 0) {
    throw InputError(fmt::format("{} cannot be read as UTF-16. Save it as UTF-8.", path));
  }
  converted.resize(converted.size() - unused);
  return converted;
}

}  // namespace

std::string read_text_file(const std::string& path, Index max_bytes) {
  const File file = File::open_to_read(path);
  if (file.size() > max_bytes) {
    throw InputError(fmt::format("{} holds {}, more than the limit of {}. Is it the right file?",
                                 path, format_bytes(file.size()), format_bytes(max_bytes)));
  }
  std::string text = file.head(max_bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(text, path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);

  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.compare(i, 2, "\r\n") != 0) plain += text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

}  // namespace halocorr
