#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/hdf5/column.hpp"
#include "io/open_raster.hpp"
#include "io/records/formats.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

/// The dataset that is named. Otherwise the only one of two dimensions, or else of three, or else
/// of one. Null leaves the choice and its errors to the reader of rasters.
const DatasetEntry* record_among(const Hdf5Contents& contents, const RasterName& name) {
  const std::size_t start = name.dataset.find_first_not_of('/');
  if (start != std::string::npos) return contents.find(name.dataset.substr(start));
  for (const std::size_t dimensions : {2, 3, 1}) {
    std::vector<const DatasetEntry*> found;
    std::string list;
    for (const DatasetEntry& entry : contents.datasets) {
      if (!entry.type || entry.is_axis || entry.shape.size() != dimensions) continue;
      // A list of times or settings often lies beside a channel.
      if (dimensions == 1 && entry.type > SampleType::int16) continue;
      found.push_back(&entry);
      if (found.size() <= 40)
        list += fmt::format("\n  {} ({})", printable(entry.path), fmt::join(entry.shape, "x"));
    }
    if (found.empty()) continue;
    if (found.size() == 1) return found[0];
    if (dimensions == 2) return nullptr;
    throw InputError(fmt::format(
        "{0} holds several datasets. Name one as {0}:/dataset, or one for each channel:{1}",
        name.file, list));
  }
  return nullptr;
}

}  // namespace

RecordFile open_hdf5_record(const std::string& name, const std::string& path,
                            const RecordOptions& options, Observer& observer) {
  const Hdf5Contents contents = is_hdf5_file(path) ? list_hdf5_contents(path) : Hdf5Contents();
  const DatasetEntry* const entry = record_among(contents, split_raster_name(name));
  auto reader =
      entry != nullptr && entry->shape.size() == 1
          ? open_hdf5_column(path, *entry)
          : open_planes({entry != nullptr ? path + ":" + entry->path : name}, SampleKind::real);
  const std::vector<Index> sides = reader->info().array_shape();
  if (sides.size() > 3) {
    throw InputError(
        fmt::format("{} has shape ({}), but a record has up to three dimensions. Name another.",
                    reader->info().name, fmt::join(sides, ", ")));
  }
  RecordFile record = record_in_array(std::move(reader), sides, options, observer);
  const std::vector<double> rate = find_numbers(contents.attributes, "sample_rate");
  if (rate.size() == 1) record.sample_rate = rate[0];
  return record;
}

}  // namespace halocorr
