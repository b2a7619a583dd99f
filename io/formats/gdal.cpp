#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>
#include <mutex>
#include <set>

#include "io/files/input_file.hpp"
#include "io/files/paths.hpp"
#include "io/formats/header.hpp"
#include "io/formats/vrt.hpp"
#include "io/gdal/module.hpp"
#include "io/hdf5/library.hpp"
#include "io/raster/block_reader.hpp"
#include "io/raster/sample_values.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

using DatasetPointer = std::unique_ptr<gdal::Dataset>;

/// The open copies of a dataset: one for each thread that reads it at once. They are kept between
/// reads as far as the quota of open inputs allows.
class DatasetPool {
 public:
  DatasetPool(std::string name, DatasetPointer first) : name_(std::move(name)) {
    keep(std::move(first));
  }

  void read(gdal::Band band, Box box, Bytes rows, Index row_stride) {
    DatasetPointer dataset = take();
    dataset->read(band, box, rows, row_stride);
    keep(std::move(dataset));
  }

 private:
  DatasetPointer take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) idle_.emplace_back(gdal::require_module(name_).open(name_), nullptr);
    DatasetPointer dataset = std::move(idle_.back().first);
    idle_.pop_back();
    if (!dataset) throw RunError(name_ + " no longer opens. Was it changed during the run?");
    return dataset;
  }

  void keep(DatasetPointer dataset) {
    const std::lock_guard lock(mutex_);
    if (Quota::Share share = open_inputs().take())
      idle_.emplace_back(std::move(dataset), std::move(share));
  }

  std::string name_;
  std::mutex mutex_;
  std::vector<std::pair<DatasetPointer, Quota::Share>> idle_;
};

/// Decodes blocks on any number of threads.
class ParallelReader final : public BlockReader {
 public:
  ParallelReader(RasterInfo info, Shape block, gdal::Band band, std::shared_ptr<DatasetPool> pool)
      : BlockReader(std::move(info), block), band_(band), pool_(std::move(pool)) {}

 private:
  Decoder locate(Box block) override {
    const Box all = whole(info().shape);
    const Box present{block.rows.within(all.rows), block.cols.within(all.cols)};
    count_read(present.shape().count() * sample_bytes());
    return [this, present, row_stride = block.cols.size() * sample_bytes()](Bytes samples) {
      pool_->read(band_, present, samples, row_stride);
    };
  }

  gdal::Band band_;
  std::shared_ptr<DatasetPool> pool_;
};

/// For drivers that decode from the top down, or whose libraries are not thread-safe.
class SerialReader final : public RasterReader {
 public:
  SerialReader(RasterInfo info, gdal::Band band, std::shared_ptr<DatasetPool> pool)
      : RasterReader(std::move(info)), band_(band), pool_(std::move(pool)) {}

  [[nodiscard]] Index working_bytes(Shape box_shape, int /*threads*/) const override {
    return box_shape.count() * sample_bytes();
  }

 private:
  /// A halo is taken from the last read, because to go back a PNG must start again.
  Jobs plan_read(Box box, Bytes rows) override {
    const Index row_bytes = box.cols.size() * sample_bytes();
    Index known = 0;
    if (box.cols == last_.cols && last_.rows.contains(box.rows.begin)) {
      known = last_.rows.within(box.rows).size();
      std::copy_n(&kept_[(box.rows.begin - last_.rows.begin) * row_bytes], known * row_bytes,
                  rows.begin());
    }
    const Box rest{{box.rows.begin + known, box.rows.end}, box.cols};
    if (!rest.rows.empty()) pool_->read(band_, rest, rows.subspan(known * row_bytes), row_bytes);
    count_read(rest.rows.size() * row_bytes);
    kept_.assign(rows.begin(), rows.end());
    last_ = box;
    return {};
  }

  gdal::Band band_;
  std::shared_ptr<DatasetPool> pool_;
  Box last_;
  std::vector<std::byte> kept_;
};

SampleType type_named(const std::string& gdal_name, const std::string& raster) {
  for (int code = 0; code <= static_cast<int>(SampleType::complex128); ++code) {
    if (gdal::type_name(static_cast<SampleType>(code)) == gdal_name)
      return static_cast<SampleType>(code);
  }
  throw InputError(fmt::format("{} holds {}, which is not read. Save it as Float32 or CFloat32.",
                               raster, gdal_name));
}

/// Thin strips are decoded several at a time.
Shape job_shape(Shape block, const RasterInfo& info) {
  constexpr Index least_bytes = Index{256} << 10;
  block = {std::clamp<Index>(block.rows, 1, info.shape.rows),
           std::clamp<Index>(block.cols, 1, info.shape.cols)};
  if (block.cols < info.shape.cols) return block;
  const Index strips = ceil_div(least_bytes, block.count() * size_of(info.encoding.type));
  return {std::min(strips * block.rows, info.shape.rows), block.cols};
}

[[noreturn]] void refuse_short_file(const File& file, Shape shape, SampleType type, Index bytes) {
  throw InputError(
      fmt::format("{} holds {} bytes, but its header describes {} {} ({} bytes). Is it truncated?",
                  file.name(), file.size(), to_string(shape), name_of(type), bytes));
}

/// GDAL reads plain samples and classic netCDF past their end as if zeros followed.
void check_is_whole(gdal::Dataset& dataset, const gdal::DatasetFacts& facts) {
  if (facts.bands == 0 || facts.files.empty()) return;
  const gdal::BandFacts band = dataset.band_facts(facts.bands - 1);
  const std::string path = band.plain ? band.plain->file : facts.files[0];
  if (!is_present(path) || (!band.plain && facts.driver != "netCDF")) return;
  const File file = File::open_to_read(path);
  const SampleType type = type_named(band.type, path);
  Index end = file.head(3) == "CDF" ? facts.bands * facts.shape.count() * size_of(type) : 0;
  if (const auto& plain = band.plain) {
    end = plain->offset + (facts.shape.rows - 1) * plain->row_stride +
          (facts.shape.cols - 1) * plain->sample_stride + size_of(type);
  }
  if (end > file.size()) refuse_short_file(file, facts.shape, type, end);
}

/// Adds the files behind a VRT's sources to `files`, however deep, and checks them. GDAL lists only
/// the sources themselves.
void follow_sources(const gdal::DatasetFacts& facts, std::set<std::string>& visited,
                    std::vector<std::string>& files) {
  if (facts.driver != "VRT") return;
  for (const std::string& source : facts.files) {
    if (!is_present(source) || !visited.insert(std::filesystem::canonical(source)).second) continue;
    const DatasetPointer dataset = gdal::require_module(source).open(source);
    if (!dataset) continue;
    const gdal::DatasetFacts inner = dataset->facts();
    if (inner.driver == "VRT") vrt::check_gdal_keeps_samples(source);
    files.insert(files.end(), inner.files.begin(), inner.files.end());
    check_is_whole(*dataset, inner);
    follow_sources(inner, visited, files);
  }
}

/// Null unless the first and the last row that lie there are what GDAL decodes. So no property of a
/// format that GDAL applies, and leaves out of the layout that it states, is passed over.
ReaderPointer try_plain(RasterInfo info, const gdal::PlainBand& plain, DatasetPool& pool) {
  if (!is_present(plain.file)) return nullptr;
  info.encoding.big_endian = plain.big_endian;
  const auto open = [&] {
    return make_raw_reader(info, File::open_to_read(plain.file),
                           {plain.offset, false, plain.row_stride, plain.sample_stride});
  };
  const ReaderPointer probe = open();
  const Range cols{0, std::min<Index>(info.shape.cols, 65536)};
  std::vector<std::byte> stored(cols.size() * size_of(info.encoding.type));
  std::vector<std::byte> ours(stored.size());
  std::vector<std::byte> decoded(stored.size());
  for (const Index row : {Index{0}, info.shape.rows - 1}) {
    const Box box{{row, row + 1}, cols};
    for (const Job& job : probe->read(box, stored)) job();
    copy_little_endian(stored, info.encoding, ours);
    pool.read({info.band}, box, decoded, std::ssize(decoded));
    if (ours != decoded) return nullptr;
  }
  return open();
}

ReaderPointer open_decoded(RasterInfo info, const std::string& driver, Shape block, gdal::Band band,
                           const std::shared_ptr<DatasetPool>& pool) {
  if (driver != "GTiff" && driver != "JP2OpenJPEG")
    return std::make_unique<SerialReader>(std::move(info), band, pool);
  block = job_shape(block, info);
  return std::make_unique<ParallelReader>(std::move(info), block, band, pool);
}

/// Whether a band's mask excludes anything. The alpha band of most pictures does not.
bool mask_excludes_any(const RasterInfo& info, DatasetPool& pool) {
  const Box all = whole(info.shape);
  const Index step = ceil_div(Index{4} << 20, all.cols.end);
  for (Index i = 0; i < ceil_div(all.rows.end, step); ++i) {
    const Box band{all.rows.piece(i, step), all.cols};
    std::vector<std::byte> flags(band.shape().count());
    pool.read({info.band, true}, band, flags, all.cols.end);
    if (std::ranges::count(flags, std::byte{0}) > 0) return true;
  }
  return false;
}

/// The Orientation tag of a TIFF's first image, which GDAL does not report. 1 is the usual one.
Index tiff_orientation(const File& file) {
  const std::string head = file.head(4);
  const auto number = [&](Index at, Index size) {
    std::string bytes(size, '\0');
    file.read_at(at, std::as_writable_bytes(std::span(bytes)));
    if (head[0] == 'I') std::ranges::reverse(bytes);
    std::uint64_t value = 0;
    for (const char byte : bytes) value = value << 8U | static_cast<unsigned char>(byte);
    return static_cast<Index>(value);
  };
  constexpr Index orientation = 274;
  const Index word = number(2, 2) == 43 ? 8 : 4;  // BigTIFF has wider offsets and counts.
  const Index count_bytes = word == 8 ? 8 : 2;
  const Index directory = number(word, word);
  const Index entries = number(directory, count_bytes);
  for (Index i = 0; i < entries; ++i) {
    const Index entry = directory + count_bytes + i * (4 + 2 * word);
    const Index tag = number(entry, 2);
    if (tag == orientation) return number(entry + 4 + word, number(entry + 2, 2) == 4 ? 4 : 2);
    if (tag > orientation) break;
  }
  return 1;
}

/// GDAL gives the rows of a turned or mirrored picture as they are stored.
void refuse_turned_picture(const std::string& name, const std::string& driver,
                           const Header& metadata) {
  Index orientation = 1;
  if (driver == "GTiff" && is_regular_file(name))
    orientation = tiff_orientation(File::open_to_read(name));
  if (driver == "JPEG")
    orientation = parse_count(metadata.word("EXIF_Orientation").value_or("")).value_or(1);
  if (orientation < 2 || orientation > 8) return;
  throw InputError(
      fmt::format("{} is stored turned or mirrored (its Orientation is {}), which is not applied. "
                  "Save it upright.",
                  name, orientation));
}

RasterInfo describe(const std::string& name, const gdal::DatasetFacts& facts) {
  if (facts.bands == 0) {
    throw InputError(fmt::format("{} has no raster of its own. Name one of its parts:\n  {}", name,
                                 fmt::join(facts.subdatasets, "\n  ")));
  }
  RasterInfo info{name, facts.files, facts.driver == "GTiff" ? "geotiff" : lower_case(facts.driver),
                  facts.shape};
  info.files.push_back(name);
  check_raster_shape(name, info.shape);
  info.bands = facts.bands;
  if (facts.transform)
    info.georeferencing = make_georeferencing(*facts.transform, crs_from_text(facts.wkt));
  Header metadata(name);
  for (const auto& [key, value] : facts.metadata) metadata.add(key, value);
  for (const auto& [key, member] : radar_numbers) info.radar.*member = metadata.measure(key);
  if (!info.radar.wavelength) info.radar.wavelength = metadata.measure("wavelength_metres");
  info.radar.plane_dates = plane_dates_in([&](const char* key) { return metadata.text(key); });
  refuse_turned_picture(name, facts.driver, metadata);
  if (facts.driver == "netCDF" && info.georeferencing && !metadata.text("NC_GLOBAL#GDAL")) {
    info.remarks.push_back(
        {fmt::format("using the rows of {} from north to south, in whichever order it stores them.",
                     name),
         false});
  }
  return info;
}

std::unique_ptr<RasterReader> read_dataset(const Candidate& candidate, DatasetPointer dataset) {
  const gdal::DatasetFacts facts = dataset->facts();
  RasterInfo info = describe(candidate.name.file, facts);
  check_is_whole(*dataset, facts);
  std::set<std::string> visited;
  follow_sources(facts, visited, info.files);
  const Index index = choose_band(candidate, info);
  const gdal::BandFacts band = dataset->band_facts(index);
  info.encoding.type = type_named(band.type, info.name);
  info.has_palette = band.has_palette;
  if (auto dates = find_dates(band.name); !dates.empty()) info.radar.plane_dates = std::move(dates);
  if (is_complex(info.encoding.type) && info.bands > 1 && info.radar.plane_dates.size() == 1)
    info.radar.date = info.radar.plane_dates[0];
  if (band.no_data) info.encoding.no_data = no_data_of(*band.no_data, info.encoding.type);
  std::vector<double> missing;
  for (const double value : band.missing_values) {
    if (!is_complex(info.encoding.type) && value != band.no_data && !std::isnan(value))
      missing.push_back(no_data_of(value, info.encoding.type).real);
  }

  const auto pool = std::make_shared<DatasetPool>(info.name, std::move(dataset));
  ReaderPointer reader = band.plain ? try_plain(info, *band.plain, *pool) : nullptr;
  if (!reader) reader = open_decoded(info, facts.driver, band.block, {index}, pool);
  if (!missing.empty()) {
    reader = make_screened_reader(
        std::move(reader), [=](double value) { return std::ranges::count(missing, value) == 0; });
  }
  reader = make_scaled_reader(std::move(reader), {band.scale, band.offset});
  if (!band.has_mask || !mask_excludes_any(info, *pool)) return reader;
  const RasterInfo flags{info.name, {}, info.format, info.shape, {SampleType::uint8}};
  return make_masked_reader(std::move(reader),
                            open_decoded(flags, facts.driver, band.block, {index, true}, pool));
}

}  // namespace

std::unique_ptr<RasterReader> try_gdal(const Candidate& candidate) {
  const gdal::Module* const module = gdal::find_module();
  DatasetPointer dataset = module == nullptr ? nullptr : module->open(candidate.name.file);
  return dataset ? read_dataset(candidate, std::move(dataset)) : nullptr;
}

std::unique_ptr<RasterReader> open_with_gdal(const Candidate& candidate) {
  const std::string& name = candidate.name.file;
  // Such as NETCDF:"a.nc":phase. GDAL opens that file with an HDF5 of its own.
  const auto parts = split(name, '"');
  const bool lacks_locks = parts.size() == 3 && is_regular_file(std::string(parts[1])) &&
                           !hdf5::may_lock(std::string(parts[1]));
  DatasetPointer dataset = gdal::require_module(name).open(name);
  if (!dataset) {
    // Where GDAL shares the program's HDF5, that has read its settings already.
    throw InputError(fmt::format(
        "GDAL cannot open {}. Check the name, and that the file is whole.{}", name,
        lacks_locks ? " Its file system has no locks, so set HDF5_USE_FILE_LOCKING=FALSE." : ""));
  }
  return read_dataset(candidate, std::move(dataset));
}

bool starts_as_tiff(std::string_view head) {
  using namespace std::string_view_literals;
  return std::ranges::count(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                            head.substr(0, 4)) > 0;
}

std::unique_ptr<RasterReader> open_picture(const Candidate& candidate) {
  const auto starts = [&](std::string_view magic) { return candidate.head.starts_with(magic); };
  // Plain samples can start with these few bytes by chance, so the name must agree.
  const std::string extension = extension_of(candidate.name.file);
  const bool tiff =
      (extension.starts_with(".tif") || extension == ".gtiff") && starts_as_tiff(candidate.head);
  const bool jpeg = (extension == ".jpg" || extension == ".jpeg") && starts("\xFF\xD8");
  return tiff || jpeg || starts("\x89PNG\r\n") ? open_with_gdal(candidate) : nullptr;
}

}  // namespace halocorr
