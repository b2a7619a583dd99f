#include "io/records/record_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cctype>
#include <cmath>

#include "io/files/paths.hpp"
#include "io/formats/npy.hpp"
#include "io/hdf5/contents.hpp"
#include "io/open_raster.hpp"
#include "io/raster/raw_reader.hpp"
#include "io/records/formats.hpp"
#include "runtime/compose.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

void check_channels(const std::string& name, Index channels) {
  if (channels >= 1 && channels <= max_channels) return;
  throw InputError(
      fmt::format("{} has {} channels, and a record has 1 to {}. Is it the right file?", name,
                  channels, max_channels));
}

RecordFile open_interleaved(const InterleavedRecord& record, Observer& observer) {
  check_channels(record.path, record.channels);
  const Index frame_bytes = record.channels * size_of(record.encoding.type);
  const Index size = std::max<Index>(0, record.bytes.size());
  if (size % frame_bytes != 0 && record.format != "headerless")
    warn_of_stray_bytes(observer, record.path, size % frame_bytes);
  RasterInfo info{record.path,
                  {record.path},
                  record.format,
                  {size / frame_bytes, record.channels},
                  record.encoding};
  info.header_bytes = record.bytes.begin;
  if (!record.header_file.empty()) info.files.push_back(record.header_file);
  return {make_raw_reader(info, File::open_to_read(record.path), {record.bytes.begin}), false,
          record.sample_rate};
}

/// No digitizer's counts are printable throughout, and come in lines.
void check_is_not_text(const File& file) {
  const std::string head = file.head(1024);
  const auto is_printable = [](unsigned char c) { return std::isprint(c) || std::isspace(c); };
  if (head.find('\n') == std::string::npos || !std::ranges::all_of(head, is_printable) ||
      std::ranges::none_of(head, [](unsigned char c) { return std::isalnum(c); }))
    return;
  throw InputError(fmt::format(
      "{0} is text, which would be read as samples. If it lists the record's files, write @{0}.",
      file.name()));
}

RecordFile open_headerless(const File& file, const RecordOptions& options, Observer& observer) {
  if (!options.offset) {
    check_has_no_header(file.name(), file.head(16));
    check_is_not_text(file);
  } else if (*options.offset > file.size()) {
    throw InputError(compose(
        "`offset` {} is beyond the end of {}, which holds {} bytes. Give the size of its header.",
        *options.offset, file.name(), file.size()));
  }
  RecordFile record = open_interleaved({file.name(),
                                        "headerless",
                                        {options.offset.value_or(0), file.size()},
                                        {options.type.value_or(SampleType::int16)},
                                        options.channels.value_or(2)},
                                       observer);
  const Index offset = record.info().header_bytes;
  record.bytes = make_raw_reader(
      {file.name(), {}, "headerless", {file.size() - offset, 1}, {SampleType::uint8}},
      File::open_to_read(file.name()), {offset});
  return record;
}

RecordFile open_npy(File file, const NpyFile& npy, const RecordOptions& options,
                    Observer& observer) {
  const std::string path = file.name();
  const std::vector<Index>& sides = npy.header.shape;
  const bool transposed = npy.header.fortran_order && sides.size() > 1;
  if (sides.empty() || sides.size() > (transposed ? 2 : 3)) {
    throw InputError(fmt::format(
        "{} has shape ({}){}. Save a record as (samples, channels), or in C order as (captures, "
        "samples, channels).",
        path, fmt::join(sides, ", "), transposed ? " in Fortran order" : ""));
  }
  RasterInfo info{path, {path}, "npy", {}, npy.header.encoding};
  set_array_shape(info, sides.size() == 1 ? std::vector<Index>{sides[0], 1} : sides);
  const Shape stated{info.shape.rows * std::exchange(info.bands, 1), info.shape.cols};
  info.outer_shape.clear();
  // An array in Fortran order is its transpose in C order, which can be read in long runs.
  info.shape = transposed ? Shape{stated.cols, stated.rows} : stated;
  check_raw_size(info, file, npy.offset, "its header", "Is it truncated, or still being written?");
  auto reader = make_raw_reader(info, std::move(file), {npy.offset});
  if (transposed) return {std::move(reader), !has_channels_in_rows(stated)};
  return record_in_array(std::move(reader), sides, options, observer);
}

RecordFile open_in_its_format(const std::string& name, const RecordOptions& options,
                              Observer& observer) {
  const std::string extension = extension_of(name);
  if (extension == ".csv" || extension == ".tsv" ||
      (extension == ".sigmf-meta" && options.offset)) {
    throw InputError(
        fmt::format("{} is text, which would be read as samples. Name a binary record.", name));
  }
  if (options.offset) return open_headerless(File::open_to_read(name), options, observer);
  if (const auto sigmf = locate_sigmf(name, observer)) return open_interleaved(*sigmf, observer);
  const RasterName parts = split_raster_name(name);
  File file = File::open_to_read(parts.file);
  if (!parts.dataset.empty() || is_hdf5_file(parts.file))
    return open_hdf5_record(name, parts.file, options, observer);
  if (const auto npy = read_npy_header(file))
    return open_npy(std::move(file), *npy, options, observer);
  if (const auto wav = locate_wav(file, observer)) return open_interleaved(*wav, observer);

  if (extension == ".npy" || extension == ".h5" || extension == ".wav") {
    throw InputError(fmt::format("{} does not start as a {} file does. Is it empty or damaged?",
                                 name, extension));
  }
  return open_headerless(file, options, observer);
}

}  // namespace

RecordFile open_record_part(const std::string& name, const RecordOptions& options,
                            Observer& observer) {
  RecordFile record = open_in_its_format(name, options, observer);
  const RasterInfo& info = record.info();
  if (info.unscaled_type) {
    throw InputError(
        fmt::format("{} declares a range of valid values, but a record can have no gaps. Remove "
                    "that attribute.",
                    info.name));
  }
  if (info.encoding.no_data.declared) {
    observer.warn(
        fmt::format("{} declares {} as no-data, but a record can have no gaps: samples of that "
                    "value count as measured.",
                    info.name, info.encoding.no_data.real));
  }
  check_record_type(info.name, info.encoding.type);
  check_channels(record.info().name, record.channels());
  if (!(record.sample_rate > 0 && record.sample_rate < HUGE_VAL)) record.sample_rate.reset();
  return record;
}

RecordFile open_record_file(const std::string& name, const RecordOptions& options,
                            Observer& observer) {
  return open_joined_record({name}, options, observer);
}

void check_record_type(const std::string& name, SampleType type) {
  if (type <= SampleType::int16) return;
  throw InputError(fmt::format(
      "{} holds {}, but a record holds a digitizer's counts. Give int16, uint16, int8 or uint8.",
      name, name_of(type)));
}

void check_has_no_header(const std::string& name, std::string_view head) {
  using Header = std::pair<std::string_view, std::string_view>;
  constexpr auto headers = std::to_array<Header>({{"ABF ", "ABF"},
                                                  {"ABF2", "ABF"},
                                                  {"GS V.", "GaGe"},
                                                  {"TDSm", "TDMS"},
                                                  {"MATLAB", "MATLAB"},
                                                  {"RIFF", "RIFF"},
                                                  {"RIFX", "RIFF"},
                                                  {"RF64", "RF64"},
                                                  {"\x93NUMPY", ".npy"},
                                                  {"\x89HDF", "HDF5"},
                                                  {"CDF\1", "netCDF-3"},
                                                  {"CDF\2", "netCDF-3"},
                                                  {"PK\3\4", "zip or .npz"},
                                                  {"\x1F\x8B\x08", "gzip"},
                                                  {"\x28\xB5\x2F\xFD", "zstd"},
                                                  {"\xFD"
                                                   "7zXZ",
                                                   "xz"}});
  for (const auto& [start, kind] : headers) {
    if (!head.starts_with(start)) continue;
    throw InputError(compose(
        "{} starts with the header of {}, which would be read as samples. Convert it; "
        "or give the header's size with `offset`, and `samples` if anything follows the data.",
        name, kind));
  }
}

void warn_of_stray_bytes(Observer& observer, const std::string& name, Index bytes) {
  observer.warn(compose(
      "{} ends with {} trailing byte{}, too few for a sample of every channel, which {} dropped. "
      "Check `dtype`, `channels` and `offset`.",
      name, bytes, bytes == 1 ? "" : "s", bytes == 1 ? "is" : "are"));
}

}  // namespace halocorr
