#include "io/formats/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/formats/formats.hpp"
#include "io/formats/fortran_cube.hpp"
#include "io/raster/raw_reader.hpp"
#include "runtime/compose.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr Index max_header_bytes = 65536;

[[noreturn]] void refuse_header(const std::string& name, std::string_view cause) {
  throw InputError(fmt::format("{} has a damaged .npy header: {}. Save it again.", name, cause));
}

/// Reads the few Python literals that a header can hold.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, const std::string& name) : rest_(text), name_(name) {}

  NpyHeader parse() {
    std::optional<Encoding> encoding;
    std::optional<bool> fortran_order;
    std::optional<std::vector<Index>> shape;
    sequence("{", "}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        encoding = rest_.starts_with('[') ? pair_of_fields() : scalar(string());
      } else if (key == "fortran_order") {
        fortran_order = accept("True");
        if (!*fortran_order) expect("False");
      } else if (key == "shape") {
        sequence("(", ")", [&, &sides = shape.emplace()] { sides.push_back(number()); });
      } else {
        refuse_header(name_, fmt::format("it has the key '{}'", printable(key)));
      }
    });
    if (!encoding || !fortran_order || !shape) {
      refuse_header(name_, "it lacks descr, fortran_order or shape");
    }
    return {*encoding, *fortran_order, *shape};
  }

 private:
  bool accept(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_ = trim(rest_.substr(token.size()));
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse_header(name_, fmt::format("'{}' is missing", token));
  }

  template <typename Item>
  void sequence(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",") && !rest_.starts_with(close)) expect(close);
    }
  }

  std::string_view string() {
    const bool quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = quoted ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) refuse_header(name_, "a string is missing");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Index number() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    const auto value = parse_count(digits);
    if (!value) refuse_header(name_, "its shape is not made of whole numbers");
    rest_.remove_prefix(digits.size());
    accept("L");  // Python 2
    return *value;
  }

  [[noreturn]] void refuse_type(std::string_view description) const {
    throw InputError(
        fmt::format("{} holds {}, which is not a type of sample. Save it as one of: {}.", name_,
                    description, sample_type_names()));
  }

  /// Such as `<c8`.
  [[nodiscard]] Encoding scalar(std::string_view descr) const {
    std::string_view code = descr;
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    if (code == "b1") return {SampleType::uint8};
    const auto size = code.empty() ? std::nullopt : parse_count(code.substr(1));
    const auto type = size ? find_sample_type(code[0], *size) : std::nullopt;
    if (!type) refuse_type(fmt::format("'{}'", printable(descr)));
    return {*type, descr.starts_with('>')};
  }

  /// NumPy has no complex integers or halves, so they are saved as two fields.
  Encoding pair_of_fields() {
    std::vector<std::string_view> names;
    std::vector<std::string_view> descrs;
    sequence("[", "]", [&] {
      expect("(");
      names.push_back(string());
      expect(",");
      descrs.push_back(string());
      if (!accept(")")) refuse_type("records of arrays");
    });
    if (names.size() != 2 || descrs[0] != descrs[1] || !names_complex_parts(names[0], names[1])) {
      refuse_type("records other than a real part r and an imaginary part i");
    }
    const Encoding part = scalar(descrs[0]);
    const auto type = complex_of(part.type);
    if (!type) refuse_type(fmt::format("pairs of {}", name_of(part.type)));
    return {*type, part.big_endian};
  }

  std::string_view rest_;
  const std::string& name_;
};

/// Where the header's text is.
Range locate_header(const std::string& head, const File& file) {
  if (head.size() < magic.size() + 6) refuse_header(file.name(), "the file ends inside it");
  const auto byte = [&](std::size_t i) { return Index{static_cast<unsigned char>(head[i])}; };
  const Index version = byte(magic.size());
  if (version < 1 || version > 3)
    refuse_header(file.name(), fmt::format("its version is {}", version));
  const Index begin = version == 1 ? 10 : 12;
  Index length = 0;
  for (Index i = begin - 1; i >= 8; --i) length = length * 256 + byte(i);
  if (length > max_header_bytes) refuse_header(file.name(), "it is longer than 64 KiB");
  if (begin + length > file.size()) refuse_header(file.name(), "the file ends inside it");
  return {begin, begin + length};
}

}  // namespace

NpyHeader parse_npy_header(std::string_view text, const std::string& name) {
  return HeaderParser(text, name).parse();
}

std::string npy_preamble(Shape shape, SampleType type, std::optional<Index> planes) {
  const auto scalar = [](SampleType of) {
    return fmt::format("'<{}{}'", numpy_kind(of), size_of(of));
  };
  const std::string descr = numpy_kind(type) != '\0'
                                ? scalar(type)
                                : fmt::format("[('r', {0}), ('i', {0})]", scalar(part_of(type)));
  std::string text =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}, {}), }}", descr,
                  planes ? fmt::format("{}, ", *planes) : "", shape.rows, shape.cols);
  constexpr Index before_text = 10;
  text.resize(round_up(before_text + std::ssize(text) + 1, 64) - before_text, ' ');
  text.back() = '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
  return std::string(magic) + version_and_length + text;
}

std::optional<NpyFile> read_npy_header(const File& file) {
  const std::string head = file.head(magic.size() + 6);
  if (!head.starts_with(magic)) return std::nullopt;
  const Range text = locate_header(head, file);
  return NpyFile{parse_npy_header(file.head(text.end).substr(text.begin), file.name()), text.end};
}

std::unique_ptr<RasterReader> open_npy(const Candidate& candidate) {
  const std::string& path = candidate.name.file;
  File file = File::open_to_read(path);
  const std::optional<NpyFile> npy = read_npy_header(file);
  if (!npy) return nullptr;
  const auto& [header, offset] = *npy;
  const RasterSource& source = candidate.source;
  const bool takes_planes = candidate.kind == SampleKind::any || source.all_planes || source.band;
  if (header.shape.size() < 2 || header.shape.size() > (takes_planes ? max_dimensions : 2)) {
    throw InputError(fmt::format(
        "{} has shape ({}), but a raster has two dimensions{}", path, fmt::join(header.shape, ", "),
        takes_planes ? ", and a cube three or four. Reshape it."
                     : compose(". Save one plane, or pick it with `band`.").marked()));
  }
  RasterInfo info{path, {path}, "npy", {}, header.encoding};
  set_array_shape(info, header.shape);
  check_raw_size(info, file, offset, "its header", "Is it truncated, or still being written?");
  const Index band = choose_band(candidate, info);
  if (header.fortran_order && info.bands * info.planes > 1)
    return std::make_unique<FortranCubeReader>(std::move(info), std::move(file), offset);
  RawLayout layout = layout_of_band(info, Interleave::bsq, band, offset);
  layout.column_major = header.fortran_order;
  return make_raw_reader(std::move(info), std::move(file), layout);
}

}  // namespace halocorr
