// The only file that calls GDAL. It is built as lib/halocorr_gdal.so, and uses nothing of the
// program but its headers.

#include "io/gdal/module.hpp"

#include <fmt/format.h>
#include <gdal_alg.h>
#include <gdal_priv.h>
#include <ogr_spatialref.h>

#include <cmath>

#include "runtime/error.hpp"

namespace halocorr::gdal {
namespace {

/// Keeps GDAL's errors on this thread off the terminal, and throws the first.
class Check {
 public:
  Check(bool writing, const std::string& name) : writing_(writing), name_(name) {
    CPLPushErrorHandlerEx(keep, this);
  }
  Check(const Check&) = delete;
  Check& operator=(const Check&) = delete;
  ~Check() { CPLPopErrorHandler(); }

  void operator()(CPLErr status) const {
    if (status < CE_Failure && cause_.empty()) return;
    const std::string cause = cause_.empty() ? "GDAL gives no cause" : cause_;
    if (writing_) {
      throw RunError(fmt::format("cannot write {}: {}. Check the file system and its free space.",
                                 name_, cause));
    }
    throw InputError(fmt::format("cannot read {}: {}. Is it corrupt, or not whole?", name_, cause));
  }

  /// For complaints that did not stop a call from succeeding.
  void forget() { cause_.clear(); }

 private:
  static void CPL_STDCALL keep(CPLErr level, CPLErrorNum /*number*/, const char* message) {
    std::string& cause = static_cast<Check*>(CPLGetErrorHandlerUserData())->cause_;
    if (level < CE_Failure || !cause.empty()) return;
    cause = message;
    std::ranges::replace(cause, '\n', ' ');
  }

  bool writing_;
  std::string name_;
  std::string cause_;
};

std::string text_of(const OGRSpatialReference* crs) {
  char* text = nullptr;
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  const bool exported = crs != nullptr && !crs->IsEmpty() && crs->exportToWkt(&text) == OGRERR_NONE;
  const Handle<void*, VSIFree> owner(text);
  return exported ? text : "";
}

bool define(OGRSpatialReference& crs, const std::string& definition) {
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  const std::array<const char*, 3> offline{"ALLOW_NETWORK_ACCESS=NO", "ALLOW_FILE_ACCESS=NO",
                                           nullptr};
  crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return crs.SetFromUserInput(definition.c_str(), offline.data()) == OGRERR_NONE;
}

Metadata items_of(CSLConstList list) {
  Metadata items;
  for (; list != nullptr && *list != nullptr; ++list) {
    const std::string item = *list;
    items.emplace_back(item.substr(0, item.find('=')), item.substr(item.find('=') + 1));
  }
  return items;
}

std::string structure_of(GDALRasterBand& band, const char* key) {
  const char* const value = band.GetMetadataItem(key, "IMAGE_STRUCTURE");
  return value == nullptr ? "" : value;
}

/// GDAL turns netCDF rows upside down so that north is up. Without a map, and unless GDAL itself
/// wrote the file, nothing calls for that.
bool turns_rows_without_reason(GDALDataset& dataset) {
  GeoTransform unused{};
  return std::string_view(dataset.GetDriverName()) == "netCDF" && dataset.GetRasterCount() > 0 &&
         dataset.GetMetadataItem("NC_GLOBAL#GDAL") == nullptr &&
         dataset.GetGeoTransform(unused.data()) != CE_None;
}

/// With some builds of libtiff, GDAL does not hear of a failure to write the end of a file.
void check_last_row(const std::string& path) {
  const Check check(true, path);
  const GDALDatasetUniquePtr written(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER));
  if (!written) check(CE_Failure);
  double sample = 0;
  check(written->GetRasterBand(written->GetRasterCount())
            ->RasterIO(GF_Read, written->GetRasterXSize() - 1, written->GetRasterYSize() - 1, 1, 1,
                       &sample, 1, 1, GDT_Float64, 0, 0, nullptr));
}

/// Applies one of GDAL's transformations, which says for each point whether it succeeded.
template <typename Transform>
void move_points(std::span<double> x, std::span<double> y, const Transform& transform) {
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  constexpr std::size_t at_once = 65536;
  std::vector<double> z(std::min(at_once, x.size()));
  std::vector<int> succeeded(z.size());
  for (std::size_t first = 0; first < x.size(); first += at_once) {
    const std::size_t count = std::min(at_once, x.size() - first);
    std::ranges::fill(succeeded, 0);
    transform(static_cast<int>(count), &x[first], &y[first], z.data(), succeeded.data());
    for (std::size_t i = first; i < first + count; ++i) {
      if (succeeded[i - first] == 0 || !std::isfinite(x[i] + y[i])) x[i] = y[i] = std::nan("");
    }
  }
}

class OpenDataset final : public Dataset {
 public:
  OpenDataset(GDALDatasetUniquePtr dataset, std::string name)
      : dataset_(std::move(dataset)), name_(std::move(name)) {}
  ~OpenDataset() override {
    const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
    dataset_.reset();
  }

  DatasetFacts facts() override {
    const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
    DatasetFacts facts{.driver = dataset_->GetDriverName(),
                       .shape = {dataset_->GetRasterYSize(), dataset_->GetRasterXSize()},
                       .bands = dataset_->GetRasterCount(),
                       .wkt = text_of(dataset_->GetSpatialRef()),
                       .metadata = items_of(dataset_->GetMetadata())};
    if (GeoTransform t{}; dataset_->GetGeoTransform(t.data()) == CE_None) facts.transform = t;
    const CPLStringList files(dataset_->GetFileList());
    for (int i = 0; i < files.size(); ++i) facts.files.emplace_back(files[i]);
    for (const auto& [key, value] : items_of(dataset_->GetMetadata("SUBDATASETS"))) {
      if (key.ends_with("_NAME")) facts.subdatasets.push_back(value);
    }
    return facts;
  }

  BandFacts band_facts(Index index) override {
    const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
    GDALRasterBand& band = band_at(index);
    int cols = 0;
    int rows = 0;
    band.GetBlockSize(&cols, &rows);
    BandFacts facts{
        GDALGetDataTypeName(type_of(band)), {rows, cols}, {}, band.GetScale(), band.GetOffset()};
    facts.name = band.GetDescription();
    facts.has_palette = band.GetColorTable() != nullptr;
    const int mask = band.GetMaskFlags();
    facts.has_mask = (mask & GMF_ALL_VALID) == 0 && mask != GMF_NODATA;
    // Before 3.7, GDAL has no type for signed bytes.
    if (facts.type == "Byte" && structure_of(band, "PIXELTYPE") == "SIGNEDBYTE")
      facts.type = "Int8";
    int declared = 0;
    if (const double value = band.GetNoDataValue(&declared); declared != 0) facts.no_data = value;
    const CPLStringList missing(
        CSLTokenizeString2(band.GetMetadataItem("missing_value"), "{, }", 0));
    for (int i = 0; i < missing.size(); ++i) {
      if (CPLGetValueType(missing[i]) != CPL_VALUE_STRING)
        facts.missing_values.push_back(CPLAtof(missing[i]));
    }
    GDALDataset::RawBinaryLayout raw;
    // GDAL states a layout even for samples that are stored in fewer bits than their type has.
    if (structure_of(band, "NBITS").empty() && dataset_->GetRawBinaryLayout(raw) &&
        raw.eDataType == type_of(band) && raw.nPixelOffset > 0 && raw.nLineOffset > 0) {
      facts.plain = {raw.osRawFilename,
                     static_cast<Index>(raw.nImageOffset) + index * raw.nBandOffset,
                     raw.nLineOffset, raw.nPixelOffset, !raw.bLittleEndianOrder};
    }
    return facts;
  }

  void read(Band band, Box box, Bytes rows, Index row_stride) override {
    GDALRasterBand& samples = band_at(band.index);
    transfer(GF_Read, band.is_mask ? *samples.GetMaskBand() : samples, box, rows.data(),
             row_stride);
  }

  void write(Range rows, ConstBytes samples) override {
    const Index band = rows.begin / dataset_->GetRasterYSize();
    transfer(GF_Write, band_at(band),
             {rows.shifted(-band * dataset_->GetRasterYSize()), {0, dataset_->GetRasterXSize()}},
             const_cast<std::byte*>(samples.data()), 0);
  }

  void close() override {
    const Check check(true, name_);
    dataset_.reset();
    check(CE_None);
    check_last_row(name_);
  }

 private:
  GDALRasterBand& band_at(Index index) {
    return *dataset_->GetRasterBand(static_cast<int>(index) + 1);
  }

  /// The program has no complex int32.
  static GDALDataType type_of(GDALRasterBand& band) {
    return band.GetRasterDataType() == GDT_CInt32 ? GDT_CFloat64 : band.GetRasterDataType();
  }

  void transfer(GDALRWFlag way, GDALRasterBand& band, Box box, void* samples, Index row_stride) {
    const Check check(way == GF_Write, name_);
    const auto rows = static_cast<int>(box.rows.size());
    const auto cols = static_cast<int>(box.cols.size());
    check(band.RasterIO(way, static_cast<int>(box.cols.begin), static_cast<int>(box.rows.begin),
                        cols, rows, samples, cols, rows, type_of(band), 0, row_stride, nullptr));
    // The program keeps its own blocks, within --memory.
    check(band.FlushCache());
  }

  GDALDatasetUniquePtr dataset_;
  std::string name_;
};

class Gdal final : public Module {
 public:
  Gdal() {
    const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
    // Each thread opens a file for itself, and must not be given another's sources.
    CPLSetConfigOption("VRT_SHARED_SOURCE", "0");
    // Otherwise these read a file that ends too soon as if zeros followed.
    CPLSetConfigOption("RAW_CHECK_FILE_SIZE", "YES");
    CPLSetConfigOption("GDAL_ERROR_ON_LIBJPEG_WARNING", "YES");
    if (CPLGetConfigOption("GDAL_CACHEMAX", nullptr) == nullptr) GDALSetCacheMax64(32 << 20);
    GDALAllRegister();
  }

  [[nodiscard]] std::unique_ptr<Dataset> open(const std::string& name) const override {
    Check check(false, name);
    GDALDatasetUniquePtr dataset(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER));
    if (dataset && turns_rows_without_reason(*dataset)) {
      const CPLConfigOptionSetter as_stored("GDAL_NETCDF_BOTTOMUP", "NO", false);
      dataset.reset(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER));
    }
    if (dataset) check.forget();
    check(CE_None);
    return dataset ? std::make_unique<OpenDataset>(std::move(dataset), name) : nullptr;
  }

  [[nodiscard]] std::unique_ptr<Dataset> create_geotiff(
      const std::string& path, const DatasetFacts& facts, const BandFacts& band,
      const std::vector<std::string>& names) const override {
    const Check check(true, path);
    GDALDriver* const driver = GetGDALDriverManager()->GetDriverByName("GTiff");
    if (driver == nullptr) check(CE_Failure);
    CPLStringList options;
    if (names.size() > 1)
      options.SetNameValue("INTERLEAVE", "BAND").SetNameValue("PHOTOMETRIC", "MINISBLACK");
    GDALDatasetUniquePtr dataset(driver->Create(
        path.c_str(), static_cast<int>(facts.shape.cols), static_cast<int>(facts.shape.rows),
        static_cast<int>(names.size()), GDALGetDataTypeByName(band.type.c_str()), options.List()));
    if (!dataset) check(CE_Failure);
    if (auto transform = facts.transform) check(dataset->SetGeoTransform(transform->data()));
    if (!facts.wkt.empty()) {
      OGRSpatialReference crs;
      if (!define(crs, facts.wkt)) {
        throw InputError(fmt::format(
            "GDAL does not understand the coordinate system for {}. Export to .img.", path));
      }
      check(dataset->SetSpatialRef(&crs));
    }
    for (int i = 0; i < std::ssize(names); ++i) {
      if (band.no_data) check(dataset->GetRasterBand(i + 1)->SetNoDataValue(*band.no_data));
      if (!names[i].empty()) dataset->GetRasterBand(i + 1)->SetDescription(names[i].c_str());
    }
    for (const auto& [key, value] : facts.metadata)
      check(dataset->SetMetadataItem(key.c_str(), value.c_str()));
    return std::make_unique<OpenDataset>(std::move(dataset), path);
  }

  void repack_geotiff(const std::string& from, const std::string& to,
                      const std::string& compression, bool is_cloud_optimised) const override {
    const Check check(true, to);
    GDALDriver* const driver =
        GetGDALDriverManager()->GetDriverByName(is_cloud_optimised ? "COG" : "GTiff");
    const GDALDatasetUniquePtr source(GDALDataset::Open(from.c_str(), GDAL_OF_RASTER));
    if (driver == nullptr || !source) check(CE_Failure);
    CPLStringList options;
    options.SetNameValue("COMPRESS", compression.empty() ? "deflate" : compression.c_str());
    options.SetNameValue("BIGTIFF", "IF_SAFER").SetNameValue("NUM_THREADS", "ALL_CPUS");
    if (is_cloud_optimised) {
      // Wrapped phase and labels must not be averaged.
      options.SetNameValue("RESAMPLING", "NEAREST");
    } else {
      options.SetNameValue("TILED", "YES").SetNameValue("INTERLEAVE", "BAND");
    }
    if (!GDALDatasetUniquePtr(
            driver->CreateCopy(to.c_str(), source.get(), TRUE, options.List(), nullptr, nullptr)))
      check(CE_Failure);
    check(CE_None);
    check_last_row(to);
  }

  [[nodiscard]] std::string wkt_of(const std::string& definition) const override {
    OGRSpatialReference crs;
    return define(crs, definition) ? text_of(&crs) : "";
  }

  [[nodiscard]] bool same_crs(const std::string& wkt, const std::string& other) const override {
    OGRSpatialReference a;
    OGRSpatialReference b;
    const std::array<const char*, 2> options{"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", nullptr};
    if (!define(a, wkt) || !define(b, other)) return false;
    // ESRI's dialect, which ENVI headers have, states no order of axes. A geotransform has its own.
    for (OGRSpatialReference* system : {&a, &b}) {
      if (system->EPSGTreatsAsNorthingEasting() != 0 &&
          system->SetAxes("PROJCS", "Easting", OAO_East, "Northing", OAO_North) != OGRERR_NONE)
        return false;
    }
    return a.IsSame(&b, options.data()) != 0;
  }

  void transform(const std::string& from, const std::string& to, std::span<double> x,
                 std::span<double> y) const override {
    const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
    OGRSpatialReference a;
    OGRSpatialReference b;
    const std::unique_ptr<OGRCoordinateTransformation> change(
        define(a, from) && define(b, to) ? OGRCreateCoordinateTransformation(&a, &b) : nullptr);
    if (!change) {
      const auto name = [](OGRSpatialReference& crs) {
        return crs.GetName() == nullptr ? "an unknown system" : crs.GetName();
      };
      throw InputError(fmt::format("GDAL knows no way from {} to {}.", name(a), name(b)));
    }
    move_points(x, y, [&](auto... points) { change->Transform(points...); });
  }

  [[nodiscard]] Locator locator(Shape shape, std::vector<double> x,
                                std::vector<double> y) const override {
    // GDAL takes the centres from a file, which is made in memory.
    const std::string path = fmt::format("/vsimem/{}.tif", fmt::ptr(x.data()));
    constexpr double unknown = -1e30;
    const auto file =
        create_geotiff(path, {.shape = shape}, {.type = "Float64", .no_data = unknown}, {"x", "y"});
    for (const auto& [band, values] : {std::pair{0, &x}, std::pair{1, &y}}) {
      std::ranges::replace_if(*values, [](double value) { return std::isnan(value); }, unknown);
      file->write(Range{band, band + 1}.scaled(shape.rows), std::as_bytes(std::span(*values)));
      *values = {};
    }
    file->close();
    const Check check(false, "the coordinates of the cells");
    const CPLConfigOptionSetter in_memory("GDAL_GEOLOC_USE_TEMP_DATASETS", "NO", false);
    CPLStringList items;
    items.SetNameValue("X_DATASET", path.c_str()).SetNameValue("X_BAND", "1");
    items.SetNameValue("Y_DATASET", path.c_str()).SetNameValue("Y_BAND", "2");
    items.SetNameValue("PIXEL_OFFSET", "0").SetNameValue("PIXEL_STEP", "1");
    items.SetNameValue("LINE_OFFSET", "0").SetNameValue("LINE_STEP", "1");
    items.SetNameValue("GEOREFERENCING_CONVENTION", "PIXEL_CENTER");
    void* const made = GDALCreateGeoLocTransformer(nullptr, items.List(), FALSE);
    if (VSIUnlink(path.c_str()) != 0 || made == nullptr) check(CE_Failure);
    return [transformer = std::shared_ptr<void>(made, GDALDestroyGeoLocTransformer)](
               std::span<double> east, std::span<double> north) {
      move_points(east, north,
                  [&](auto... points) { GDALGeoLocTransform(transformer.get(), TRUE, points...); });
    };
  }
};

}  // namespace
}  // namespace halocorr::gdal

const halocorr::gdal::Module* halocorr_gdal_module() {
  // GDAL's classes change their layout with every minor release.
  if (GDALCheckVersion(GDAL_VERSION_MAJOR, GDAL_VERSION_MINOR, nullptr) == 0) return nullptr;
  static const halocorr::gdal::Gdal module;
  return &module;
}
