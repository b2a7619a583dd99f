// FITS images. Rows are in the file's order, as in astropy. CFITSIO is not used: it would add its
// network libraries to every start, and reads on one thread.

#include <fmt/format.h>

#include <cmath>

#include "io/composite_reader.hpp"
#include "io/formats/header.hpp"
#include "io/text_lines.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

constexpr Index block_bytes = 2880;
constexpr Index card_bytes = 80;

/// A header and its data.
struct Unit {
  Header header;
  Range data;
  SampleType type;
  std::vector<Index> shape;  ///< Slowest first.

  [[nodiscard]] bool is_image() const {
    return shape.size() > 1 && !data.empty() &&
           header.word("XTENSION").value_or("image") == "image";
  }
};

std::string_view value_on(std::string_view card) {
  const std::string_view value = trim(card.substr(10));
  if (!value.starts_with('\'')) return value.substr(0, value.find('/'));
  return value.substr(1, value.find('\'', 1) - 1);
}

/// Reads up to the END card, and leaves `offset` at the data.
Header read_cards(const File& file, Index& offset) {
  Header header(file.name());
  std::string block(block_bytes, ' ');
  const Index last = std::min(file.size(), offset + max_header_bytes) - block_bytes;
  while (offset <= last) {
    file.read_at(offset, std::as_writable_bytes(std::span(block)));
    offset += block_bytes;
    for (Index at = 0; at < block_bytes; at += card_bytes) {
      const std::string_view card = std::string_view(block).substr(at, card_bytes);
      if (trim(card.substr(0, 8)) == "END") return header;
      if (card[8] == '=') header.add(card.substr(0, 8), value_on(card));
    }
  }
  throw InputError(fmt::format("{} has a FITS header with no END within 4 MiB. Is the file whole?",
                               file.name()));
}

Unit read_unit(const File& file, Index offset) {
  Header header = read_cards(file, offset);
  const auto type = header.choice<SampleType>("BITPIX", {{"8", SampleType::uint8},
                                                         {"16", SampleType::int16},
                                                         {"32", SampleType::int32},
                                                         {"64", SampleType::int64},
                                                         {"-32", SampleType::float32},
                                                         {"-64", SampleType::float64}});
  std::vector<Index> shape;
  double samples = header.count("NAXIS") == 0 ? 0 : 1;
  for (Index axis = header.count("NAXIS"); axis > 0; --axis) {
    samples *= static_cast<double>(shape.emplace_back(header.count(fmt::format("NAXIS{}", axis))));
  }
  const double bytes = (samples + static_cast<double>(header.count("PCOUNT", 0))) *
                       static_cast<double>(size_of(type));
  if (std::isnan(bytes) || bytes > static_cast<double>(file.size() - offset)) {
    throw InputError(
        fmt::format("{} holds {} bytes, but its header describes {} {} after {} bytes ({:.0f} "
                    "bytes). Is it truncated?",
                    file.name(), file.size(), fmt::join(shape, "x"), name_of(type), offset,
                    bytes + static_cast<double>(offset)));
  }
  return {std::move(header), {offset, offset + static_cast<Index>(bytes)}, type, shape};
}

/// The unit of that name or number, or else the first image.
Unit find_image(const File& file, const std::string& wanted) {
  std::string others;
  for (Index number = 0, offset = 0; offset + block_bytes <= file.size(); ++number) {
    Unit unit = read_unit(file, offset);
    offset = round_up(unit.data.end, block_bytes);
    const std::string name = unit.header.text("EXTNAME").value_or(number == 0 ? "PRIMARY" : "");
    const bool matches = wanted.empty() || lower_case(trim(wanted)) == lower_case(name) ||
                         parse_count(wanted) == number;
    if (matches && unit.header.word("ZIMAGE") == "t") {
      throw InputError(fmt::format("{} is tile-compressed. Unpack it with funpack.", file.name()));
    }
    if (!unit.is_image()) continue;
    if (matches) return unit;
    others += fmt::format(" [{}]", name.empty() ? std::to_string(number) : printable(name));
  }
  throw InputError(fmt::format("{} has no image{}. {}", file.name(),
                               wanted.empty() ? "" : " [" + printable(wanted) + "]",
                               others.empty() ? "Is it the right file?" : "Name one of:" + others));
}

}  // namespace

std::unique_ptr<RasterReader> open_fits(const Candidate& candidate) {
  if (!candidate.head.starts_with("SIMPLE  =")) return nullptr;
  const auto& [path, wanted] = candidate.name;
  File file = File::open_to_read(path);
  const Unit unit = find_image(file, wanted);
  RasterInfo info{
      wanted.empty() ? path : path + "[" + wanted + "]", {path}, "fits", {}, {unit.type, true}};
  set_array_shape(info, unit.shape);
  if (const auto blank = unit.header.number("BLANK"); blank && numpy_kind(unit.type) != 'f') {
    info.encoding.no_data = {true, *blank};
  }
  const RawLayout layout =
      layout_of_band(info, Interleave::bsq, choose_band(candidate, info), unit.data.begin);
  return make_scaled_reader(make_raw_reader(std::move(info), std::move(file), layout),
                            unit.header.number("BSCALE").value_or(1),
                            unit.header.number("BZERO").value_or(0));
}

}  // namespace halocorr
