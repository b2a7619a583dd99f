#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/formats/formats.hpp"
#include "io/formats/nisar_validity.hpp"
#include "io/formats/products.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/hdf5/contents.hpp"
#include "io/hdf5/dataset.hpp"
#include "io/hdf5/metadata.hpp"
#include "io/raster/raw_reader.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

using hdf5::Check;
using hdf5::Id;

/// The rasters of the wanted kind; or, so that the error can say what is wrong, all of them.
std::vector<DatasetEntry> candidates_in(const Candidate& candidate) {
  const SampleKind kind = candidate.kind;
  std::vector<DatasetEntry> all = list_hdf5_contents(candidate.name.file).datasets;
  const auto has_complex = [&](std::size_t dimensions) {
    return std::ranges::any_of(all, [&](const DatasetEntry& entry) {
      return entry.type && is_complex(*entry.type) && entry.shape.size() == dimensions;
    });
  };
  const bool is_stack = kind == SampleKind::complex && !has_complex(2) && has_complex(3);
  const std::size_t most =
      kind == SampleKind::any || candidate.source.all_planes || is_stack ? max_dimensions : 2;
  std::erase_if(all, [&](const DatasetEntry& entry) {
    return !entry.type || entry.shape.size() < 2 || entry.shape.size() > most;
  });
  std::vector<DatasetEntry> wanted;
  std::ranges::copy_if(all, std::back_inserter(wanted), [&](const DatasetEntry& entry) {
    return kind == SampleKind::any ||
           kind == (entry.type && is_complex(*entry.type) ? SampleKind::complex : SampleKind::real);
  });
  return wanted.empty() ? all : wanted;
}

[[noreturn]] void ask_for_dataset(const std::string& path, const std::string& problem,
                                  const std::vector<DatasetEntry>& candidates) {
  if (candidates.empty()) {
    throw InputError(
        fmt::format("{} holds no 2-D dataset of numbers. Is it the right file?", path));
  }
  constexpr std::size_t most_listed = 40;
  std::string list;
  for (const DatasetEntry& entry :
       std::span(candidates).first(std::min(most_listed, candidates.size()))) {
    list += fmt::format("\n  {} ({})", printable(entry.path), fmt::join(entry.shape, "x"));
  }
  if (candidates.size() > most_listed) list += "\n  and more: see halocorr info";
  throw InputError(fmt::format("{} {}. Name one as {}:/dataset:{}", path, problem, path, list));
}

std::string choose_dataset(const Candidate& candidate, const std::vector<ProductImage>& images) {
  const std::string& named = candidate.name.dataset;
  const std::size_t start = named.find_first_not_of('/');
  if (start != std::string::npos) return fmt::format("/{}", named.substr(start));
  if (images.size() > 1 && images[0].format == "cosmo" && candidate.kind != SampleKind::real) {
    throw InputError(fmt::format("{0} holds {1} images. Name one, as in {0}:{2} or {0}:{3}.",
                                 candidate.name.file, images.size(), images[0].dataset,
                                 images[1].dataset));
  }
  if (!images.empty() && candidate.kind != SampleKind::real) {
    return choose_image(candidate.name.file, images, candidate.source.channel).dataset;
  }
  const auto candidates = candidates_in(candidate);
  if (candidates.size() != 1)
    ask_for_dataset(candidate.name.file, "holds several rasters", candidates);
  return candidates[0].path;
}

std::string file_holding(const Check& check, hid_t object) {
  std::string path(check(H5Fget_name(object, nullptr, 0)), '\0');
  check(H5Fget_name(object, path.data(), path.size() + 1));
  return path;
}

/// netCDF's packed values would pass for radians or amplitudes without a word.
void refuse_packed_values(const Check& check, hid_t dataset, const std::string& name) {
  const NoData scale = hdf5::read_number(check, dataset, "scale_factor");
  if ((scale.declared && scale.real != 1) ||
      hdf5::read_number(check, dataset, "add_offset").real != 0) {
    throw InputError(fmt::format(
        "{} is packed with scale_factor or add_offset, which are not applied. Save it unpacked.",
        name));
  }
}

/// All are 0 unless the dataset is stored in chunks.
std::vector<Index> chunk_sides(const Check& check, hid_t creation, std::size_t rank) {
  std::vector<hsize_t> sides(rank);
  if (check(H5Pget_layout(creation)) == H5D_CHUNKED)
    check(H5Pget_chunk(creation, static_cast<int>(rank), sides.data()));
  return {sides.begin(), sides.end()};
}

/// The slcStack.h5 of MiaplPy has `/date`, and the wavelength as a text.
void read_stack_facts(const Check& check, hid_t file, RasterInfo& info) {
  const std::vector<std::string> dates = read_hdf5_labels(info.files[0], "/date");
  if (std::ssize(dates) == info.bands) info.radar.date = find_date(dates[info.band]);
  const Id root = check.own(H5Gopen2(file, "/", H5P_DEFAULT));
  for (const auto& [name, value] : hdf5::read_attributes(check, root.get())) {
    if (name == "WAVELENGTH") info.radar.wavelength = parse_number(to_string(value));
  }
}

hdf5::Dataset open_dataset(const Candidate& candidate, const std::string& inside,
                           const std::string& format) {
  const std::string& path = candidate.name.file;
  const Id file = hdf5::open_file(path);
  Id dataset(H5Dopen2(file.get(), inside.c_str(), H5P_DEFAULT));
  if (!dataset) {
    ask_for_dataset(path, "has no dataset " + inside, candidates_in(candidate));
  }

  const std::string name = path + ":" + inside;
  const Check check = Check::reading(name);
  std::vector<Index> sides = hdf5::shape_of(check, dataset.get());
  if (sides.size() < 2 || sides.size() > max_dimensions) {
    throw InputError(
        fmt::format("{} has shape ({}), but a raster has two dimensions, and a cube three or four. "
                    "Name another.",
                    name, fmt::join(sides, ", ")));
  }
  auto samples = hdf5::match_sample_type(check, check.own(H5Dget_type(dataset.get())).get());
  if (!samples) {
    throw InputError(
        fmt::format("{} holds neither numbers nor {{r, i}} of int16, float16, float32 or float64. "
                    "Name another.",
                    name));
  }
  const auto as_complex = complex_of(samples->encoding.type);
  const bool parts_last = format == "cosmo" && as_complex && sides.size() == 3 && sides[2] == 2;
  if (parts_last) {
    samples->encoding.type = *as_complex;
    sides.pop_back();
  }
  RasterInfo info{name, {path, file_holding(check, dataset.get())}, format, {}, samples->encoding};
  set_array_shape(info, sides);
  refuse_packed_values(check, dataset.get(), name);
  info.georeferencing =
      hdf5::read_georeferencing(check, file.get(), dataset.get(), inside, info.shape);
  info.radar = hdf5::read_radar_facts(check, file.get(), inside);
  choose_band(candidate, info);
  if (is_complex(info.encoding.type) && info.bands > 1) read_stack_facts(check, file.get(), info);
  Id creation = check.own(H5Dget_create_plist(dataset.get()));
  std::vector<Index> chunk =
      chunk_sides(check, creation.get(), sides.size() + (parts_last ? 1 : 0));
  chunk.resize(sides.size());
  const Shape in_plane{chunk[chunk.size() - 2], chunk.back()};
  chunk.resize(chunk.size() - 2);
  return {std::move(info), std::move(dataset), std::move(creation), std::move(*samples),
          in_plane,        std::move(chunk),   parts_last,          inside};
}

/// GDAL stores netCDF rows from the bottom up, and turns them back when it reads.
bool is_written_by_gdal(const std::string& path) {
  const Check check = Check::reading(path);
  return check(H5Aexists(hdf5::open_file(path).get(), "GDAL")) > 0;
}

/// Where the samples start, if they lie in the file in one piece and need no conversion.
std::optional<Index> raw_offset(const hdf5::Dataset& dataset) {
  const Check check = Check::reading(dataset.info.name);
  if (!dataset.samples.as_stored ||
      check(H5Pget_layout(dataset.creation.get())) != H5D_CONTIGUOUS ||
      H5Dget_storage_size(dataset.id.get()) == 0) {
    return std::nullopt;
  }
  const haddr_t offset = H5Dget_offset(dataset.id.get());
  return offset == HADDR_UNDEF ? std::nullopt : std::optional(static_cast<Index>(offset));
}

ReaderPointer open_stored(hdf5::Dataset dataset) {
  const std::vector<std::string> backing = hdf5::backing_files(dataset);
  dataset.info.files.insert(dataset.info.files.begin() + 1, backing.begin(), backing.end());
  if (const auto offset = raw_offset(dataset)) {
    return make_raw_reader(
        dataset.info, File::open_to_read(dataset.info.files.back()),
        layout_of_band(dataset.info, Interleave::bsq, dataset.info.band, *offset));
  }
  if (auto reader = hdf5::try_chunk_reader(dataset)) return reader;
  return hdf5::make_library_reader(std::move(dataset));
}

/// One dataset, as its own attributes describe it.
ReaderPointer open_declared(const Candidate& candidate, const std::string& inside,
                            const std::string& format) {
  hdf5::Dataset dataset = open_dataset(candidate, inside, format);
  if (is_written_by_gdal(candidate.name.file)) {
    Candidate by_gdal = candidate;
    by_gdal.name = {fmt::format("NETCDF:\"{}\":{}", candidate.name.file, inside), ""};
    return open_with_gdal(by_gdal);
  }
  const hdf5::Declarations declared = hdf5::declarations_of(dataset);
  dataset.info.encoding = declared.encoding;
  ReaderPointer reader = open_stored(std::move(dataset));
  return declared.is_valid ? make_screened_reader(std::move(reader), declared.is_valid)
                           : std::move(reader);
}

}  // namespace

std::unique_ptr<RasterReader> open_hdf5(const Candidate& candidate) {
  const std::string& path = candidate.name.file;
  if (!is_hdf5_file(path)) return nullptr;
  const std::vector<ProductImage> images = list_product_images(path);
  const std::string inside = choose_dataset(candidate, images);
  const auto image = std::ranges::find(images, inside, &ProductImage::dataset);
  const std::string format = image == images.end() ? "hdf5" : image->format;
  ReaderPointer reader = open_declared(candidate, inside, format);
  if (format == "nisar") return apply_nisar_validity(std::move(reader), path, inside);
  // ICEYE's real part stands for the image, unless it was named and may be real.
  if (format == "iceye" &&
      (candidate.kind == SampleKind::complex || candidate.name.dataset.empty()))
    return make_complex_reader(std::move(reader), open_declared(candidate, "/s_q", format), format);
  return reader;
}

}  // namespace halocorr
