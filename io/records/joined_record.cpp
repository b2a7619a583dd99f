#include <fmt/format.h>

#include <set>

#include "io/records/flat_reader.hpp"
#include "io/records/formats.hpp"
#include "runtime/compose.hpp"

namespace halocorr {
namespace {

/// Passes on only the first of the notes that every file of a record would repeat.
class FirstNote final : public Observer {
 public:
  explicit FirstNote(Observer& listener) : listener_(listener) {}

  void note(const std::string& message) override {
    if (!std::exchange(has_noted_, true)) listener_.note(message);
  }
  void warn(const std::string& message) override { listener_.warn(message); }

 private:
  Observer& listener_;
  bool has_noted_ = false;
};

/// What the files of one record must have in common.
std::string form_of(const RecordFile& file) {
  const Encoding& encoding = file.info().encoding;
  std::string form =
      fmt::format("{} channel{} of {}{}", file.channels(), file.channels() == 1 ? "" : "s",
                  encoding.big_endian ? "big-endian " : "", name_of(encoding.type));
  if (file.planar && file.channels() > 1) form += ", one after another";
  if (file.capture_samples > 0)
    form += fmt::format(" in {}captures of {}", file.has_planar_captures ? "planar " : "",
                        file.capture_samples);
  return form;
}

void check_alike(const RecordFile& first, const RecordFile& later) {
  if (form_of(first) != form_of(later)) {
    throw InputError(fmt::format("{} has {}, but {} has {}. Join only the files of one record.",
                                 first.info().name, form_of(first), later.info().name,
                                 form_of(later)));
  }
  if (first.sample_rate && later.sample_rate && first.sample_rate != later.sample_rate) {
    throw InputError(
        fmt::format("{} is sampled at {} Hz, but {} at {} Hz. Join only the files of one record.",
                    first.info().name, *first.sample_rate, later.info().name, *later.sample_rate));
  }
}

void check_repeats(const std::vector<std::string>& names, Observer& observer) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (seen.insert(name).second) continue;
    return observer.warn(fmt::format(
        "{} is named more than once, so its samples count again and the errors are too small.",
        name));
  }
}

/// Files that are not whole captures, or whole samples, continue in the next.
void check_cuts(const std::vector<FlatPart>& parts, Index frame_bytes, const RecordOptions& options,
                Observer& observer) {
  const auto first_cut = [&](Index whole) -> const RasterInfo* {
    for (const FlatPart& part : std::span(parts).first(parts.size() - 1)) {
      if (part.bytes.size() % whole != 0) return &part.reader->info();
    }
    return nullptr;
  };
  const auto has_header = [](const FlatPart& part) {
    return part.reader->info().format != "headerless";
  };
  if (const RasterInfo* cut = first_cut(frame_bytes);
      cut != nullptr && std::ranges::any_of(parts, has_header)) {
    throw InputError(
        fmt::format("{} ends in the middle of a sample, which only a headerless file could "
                    "continue. Is it cut short?",
                    cut->name));
  }
  if (const RasterInfo* cut = first_cut(frame_bytes * options.capture_samples.value_or(1))) {
    observer.warn(
        fmt::format("{} ends in the middle of a {}, which is taken to continue in the next file. "
                    "If the file was cut short, all that follows is misread.",
                    cut->name, options.capture_samples ? "capture" : "sample"));
  }
}

RecordFile join(std::vector<RecordFile> files, const RecordOptions& options, Observer& observer) {
  RecordFile& first = files[0];
  RasterInfo info = first.info();
  info.files.clear();
  const Index channels = first.channels();
  const bool planar = first.planar && channels > 1;
  const Index frame_bytes = channels * size_of(info.encoding.type);
  std::vector<FlatPart> wholes;
  Index bytes = 0;
  for (RecordFile& file : files) {
    std::ranges::copy(file.info().files, std::back_inserter(info.files));
    if (file.sample_rate) first.sample_rate = file.sample_rate;
    wholes.push_back(FlatPart::all_of(file.bytes ? file.bytes : std::move(file.reader)));
    bytes += wholes.back().bytes.size();
  }
  check_cuts(wholes, frame_bytes, options, observer);
  if (bytes % frame_bytes != 0)
    warn_of_stray_bytes(observer, wholes.back().reader->info().name, bytes % frame_bytes);

  std::vector<FlatPart> parts;
  const Index rows = planar ? channels : 1;
  for (Index row = 0; row < rows; ++row) {
    for (const FlatPart& whole : wholes)
      parts.push_back({whole.reader, whole.bytes.piece(row, whole.bytes.size() / rows)});
  }
  info.shape = planar ? Shape{channels, bytes / frame_bytes} : Shape{bytes / frame_bytes, channels};
  return {make_flat_reader(info, std::move(parts)), planar, first.sample_rate,
          first.capture_samples, first.has_planar_captures};
}

/// Holds the options of captures against what the file says.
void apply_captures(RecordFile& record, const RecordOptions& options) {
  const std::string& name = record.info().name;
  if (record.capture_samples > 0) {
    if (options.capture_samples.value_or(record.capture_samples) == record.capture_samples) return;
    throw InputError(compose(
        "`capture-samples` {} contradicts {}, whose captures have {} samples. Leave it out.",
        options.capture_samples.value_or(0), name, record.capture_samples));
  }
  record.capture_samples = options.capture_samples.value_or(0);
  if (options.layout != CaptureLayout::planar || record.planar) return;
  if (record.info().format != "headerless" && record.channels() > 1) {
    throw InputError(compose(
        "`layout` planar contradicts {}, whose header says where its channels are. Leave it out.",
        name));
  }
  record.has_planar_captures = record.capture_samples > 0;
}

}  // namespace

RecordFile open_joined_record(const std::vector<std::string>& names, const RecordOptions& options,
                              Observer& observer) {
  check_repeats(names, observer);
  FirstNote quieter(observer);
  std::vector<RecordFile> files;
  std::size_t first_with_rate = 0;
  for (const std::string& name : names) {
    files.push_back(open_record_part(name, options, quieter));
    check_alike(files[first_with_rate], files.back());
    if (!files[first_with_rate].sample_rate && files.back().sample_rate)
      first_with_rate = files.size() - 1;
  }
  const bool is_whole = files.size() == 1 && !files[0].bytes;
  RecordFile record = is_whole ? std::move(files[0]) : join(std::move(files), options, observer);
  if (record.samples() == 0) {
    throw InputError(
        fmt::format("{} is empty: it holds no samples. Is it the right file?", names[0]));
  }
  apply_captures(record, options);
  return record;
}

bool precedes_naturally(std::string_view one, std::string_view other) {
  // A number becomes its count of digits and then the digits, and so sorts as text.
  const auto key_of = [](std::string_view name) {
    std::string key;
    for (std::size_t at = 0; at < name.size();) {
      const std::size_t end = std::min(name.find_first_not_of("0123456789", at), name.size());
      if (end == at) {
        key += name[at++];
        continue;
      }
      const std::size_t start = std::min(name.find_first_not_of('0', at), end);
      key += fmt::format("{:04}{}", end - start, name.substr(start, end - start));
      at = end;
    }
    return key;
  };
  return std::pair(key_of(one), one) < std::pair(key_of(other), other);
}

}  // namespace halocorr
