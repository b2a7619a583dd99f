#include "runtime/text.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

namespace halocorr {
namespace {

/// The length of the printable UTF-8 character at the start of `text`, or 0 if there is none.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  if (lead < 0xC2 || lead > 0xF4) return 0;

  const std::size_t length = 2U + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  if (text.size() < length) return 0;
  unsigned code = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
    code = code << 6U | (byte(i) & 0x3FU);
  }
  constexpr std::array<unsigned, 3> lowest{0xA0, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= lowest.at(length - 2) && code <= 0x10FFFF && !surrogate ? length : 0;
}

template <typename Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  text = trim(text);
  Number value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

/// `from` and `to` are the first letters of two alphabets.
std::string change_case(std::string_view text, char from, char to) {
  std::string changed(text);
  for (char& c : changed) {
    if (c >= from && c <= from + ('z' - 'a')) c = static_cast<char>(c - from + to);
  }
  return changed;
}

}  // namespace

std::string lower_case(std::string_view text) { return change_case(text, 'A', 'a'); }

std::string upper_case(std::string_view text) { return change_case(text, 'a', 'A'); }

std::string_view trim(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::optional<Index> parse_count(std::string_view text) {
  const auto value = parse_whole_text<Index>(text);
  return value && *value >= 0 ? value : std::nullopt;
}

std::optional<double> parse_number(std::string_view text) {
  const auto value = parse_whole_text<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string to_string(Shape shape) { return fmt::format("{}x{}", shape.rows, shape.cols); }

std::string to_string(Box box) {
  return fmt::format("{}:{},{}:{}", box.rows.begin, box.rows.end, box.cols.begin, box.cols.end);
}

std::string format_bytes(Index bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < units.size(); ++unit) value /= 1024;
  return fmt::format("{}{}", std::ceil(value * 10) / 10, units.at(unit));
}

std::string format_bytes_below(Index bytes, Index needed) {
  const std::string rounded = format_bytes(bytes);
  return rounded == format_bytes(needed) ? fmt::format("{}B", bytes) : rounded;
}

}  // namespace halocorr
