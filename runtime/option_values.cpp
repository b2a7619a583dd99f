#include "runtime/option_values.hpp"

#include <charconv>
#include <cmath>

#include "runtime/compose.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

std::optional<Range> parse_range(std::string_view text) {
  const auto ends = split(text, ':');
  if (ends.size() != 2) return std::nullopt;
  const auto begin = ends[0].empty() ? 0 : parse_count(ends[0]);
  const auto end = ends[1].empty() ? open_end : parse_count(ends[1]);
  if (!begin || !end) return std::nullopt;
  return Range{*begin, *end};
}

/// The bytes in a unit that is given in lower case, or 0 if there is no such unit.
double unit_bytes(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t place = std::string_view("kmgt").find(unit[0]);
  unit.remove_prefix(1);
  if (place == std::string_view::npos ||
      !(unit.empty() || unit == "ib" || unit == "i" || unit == "b"))
    return 0;
  return std::pow(unit == "b" ? 1000 : 1024, place + 1);
}

}  // namespace

void refuse_value(std::string_view option, std::string_view text, std::string_view form) {
  throw InputError(compose("`{}` '{}' is not understood. Give {}.", option, printable(text), form));
}

void check_range(std::string_view option, double value, double least, double most,
                 std::string_view part) {
  if (value >= least && value <= most) return;
  throw InputError(
      compose("{}`{}` {} is out of range. Give {} to {}.", part, option, value, least, most));
}

void check_count(std::string_view option, std::optional<Index> value, Index least, Index most) {
  if (!value) return;
  check_range(option, static_cast<double>(*value), static_cast<double>(least),
              static_cast<double>(most));
}

Shape parse_shape(std::string_view option, std::string_view text) {
  const std::string lowered = lower_case(text);
  const auto sides = split(lowered, 'x');
  const auto rows = parse_count(sides.front());
  const auto cols = parse_count(sides.back());
  if (sides.size() != 2 || !rows || !cols) refuse_value(option, text, "ROWSxCOLS, such as 3x9");
  return {*rows, *cols};
}

std::array<Index, 2> parse_cell(std::string_view option, std::string_view text) {
  const auto parts = split(text, ',');
  const auto row = parse_count(trim(parts.front()));
  const auto col = parse_count(trim(parts.back()));
  if (parts.size() != 2 || !row || !col)
    refuse_value(option, text, "ROW,COL, as whole numbers from 0");
  return {*row, *col};
}

Box parse_box(std::string_view option, std::string_view text) {
  const auto sides = split(text, ',');
  const auto rows = parse_range(sides.front());
  const auto cols = parse_range(sides.back());
  if (sides.size() != 2 || !rows || !cols)
    refuse_value(option, text, "R0:R1,C0:C1, such as 0:500,200:900");
  return {*rows, *cols};
}

double parse_duration(std::string_view option, std::string_view text) {
  if (const auto seconds = parse_number(text); seconds && *seconds >= 0) return *seconds;
  const auto halves = split(text, '-');
  const auto fields = split(halves.back(), ':');
  const auto days = halves.size() == 1 ? 0 : parse_count(halves.front());
  bool understood =
      days && halves.size() <= 2 && fields.size() <= 3 && fields.size() > halves.size();
  double seconds = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const double value = parse_number(fields[i]).value_or(-1);
    understood = understood && value >= 0 && (i == 0 || value < 60);
    seconds = 60 * seconds + value;
  }
  if (!understood) refuse_value(option, text, "seconds, HH:MM:SS or D-HH:MM:SS");
  return seconds + 86400 * static_cast<double>(days.value_or(0));
}

Index parse_bytes(std::string_view option, std::string_view text) {
  const std::string lowered = lower_case(trim(text));
  double number = 0;
  const auto parsed = std::from_chars(lowered.data(), lowered.data() + lowered.size(), number);
  const double bytes = number * unit_bytes(trim(parsed.ptr));
  if (parsed.ec != std::errc{} || std::isnan(bytes) || bytes < 1 || bytes > 0x1p60) {
    refuse_value(option, text, "a size, such as 64MiB or 2G");
  }
  return static_cast<Index>(std::ceil(bytes));
}

}  // namespace halocorr
