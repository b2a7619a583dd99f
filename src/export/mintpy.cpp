#include "src/export/mintpy.hpp"

#include <fmt/format.h>

#include "io/raster/derived_readers.hpp"
#include "io/result/output_paths.hpp"
#include "kernels/common/for_each_cell.hpp"
#include "kernels/common/samples.hpp"
#include "runtime/compose.hpp"
#include "src/run/raster_work.hpp"
#include "src/sar/timeseries/layout.hpp"

namespace halocorr {
namespace {

/// One of MintPy's files, and where each plane of its datasets comes from.
struct MintpyFile {
  struct Plane {
    std::string layer;
    Index plane;
    Index raster;
    double factor = 1;
  };

  std::string folder;
  std::string name;
  RasterSet rasters;
  ResultLayout layout;
  std::vector<Plane> planes;
};

class CopyWork final : public RasterWork {
 public:
  explicit CopyWork(const MintpyFile& file)
      : RasterWork(file.rasters, {whole(file.rasters.info(0).shape)}, file.layout, {}),
        file_(file) {}

 private:
  template <typename T>
  static void copy(const Stream& stream, const RasterView& from, double factor, View2D<T> to) {
    for_each_cell_on_cpu(stream, to.shape, [&](Index row, Index col) {
      to(row, col) = static_cast<T>(factor * load_real(from, row * from.pitch() + col));
    });
  }

  void compute_rows(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                    Arena& /*arena*/) const override {
    for (const auto& [layer, plane, raster, factor] : file_.planes) {
      if (layer == "connectComponent") {
        copy(stream, in.rasters[raster], factor, out.plane<std::uint16_t>(layer, plane));
      } else {
        copy(stream, in.rasters[raster], factor, out.plane<float>(layer, plane));
      }
    }
  }

  const MintpyFile& file_;
};

/// MintPy keeps every attribute as text.
Attributes common_attributes(const EarlierResult& result, const RasterSet& rasters, Cell reference,
                             const char* file_type, const char* unit) {
  Attributes attributes{
      {"FILE_TYPE", file_type}, {"UNIT", unit}, {"PROCESSOR", "isce"}, {"PLATFORM", "unknown"}};
  const auto add = [&](const char* name, const auto& value) {
    attributes.emplace_back(name, fmt::format("{}", value));
  };
  const std::vector<Index> looks = result.counts("looks", 2);
  add("LENGTH", rasters.info(0).shape.rows);
  add("WIDTH", rasters.info(0).shape.cols);
  add("ALOOKS", looks[0]);
  add("RLOOKS", looks[1]);
  add("REF_Y", reference.row);
  add("REF_X", reference.col);
  const RadarFacts radar = rasters.radar();
  if (!radar.wavelength) {
    throw InputError(
        compose("{} has no wavelength, which MintPy needs. Make it again with `wavelength`.",
                result.path()));
  }
  for (const auto& [name, value] :
       {std::pair{"WAVELENGTH", radar.wavelength}, std::pair{"STARTING_RANGE", radar.near_range},
        std::pair{"RANGE_PIXEL_SIZE", radar.range_spacing},
        std::pair{"AZIMUTH_PIXEL_SIZE", radar.azimuth_spacing}}) {
    if (value) add(name, *value);
  }
  const std::optional<Georeferencing> map = rasters.georeferencing();
  if (!map) return attributes;
  if (map->is_rotated())
    throw InputError(result.path() + " is on a rotated grid, which MintPy cannot describe.");
  add("X_FIRST", map->transform[0]);
  add("X_STEP", map->transform[1]);
  add("Y_FIRST", map->transform[3]);
  add("Y_STEP", map->transform[5]);
  add("REF_LON", position_of(reference, *map)[0]);
  add("REF_LAT", position_of(reference, *map)[1]);
  for (const char* name : {"X_UNIT", "Y_UNIT"})
    add(name, map->crs.is_geographic() ? "degrees" : "meters");
  if (map->crs.epsg != 0) add("EPSG", map->crs.epsg);
  if (const auto zone = utm_zone_of(map->crs.epsg))
    add("UTM_ZONE", fmt::format("{}{}", zone->number, zone->south ? 'S' : 'N'));
  return attributes;
}

std::vector<Axis> plane_axes(const RasterSet& rasters) {
  return {{"row", rasters.info(0).shape.rows}, {"col", rasters.info(0).shape.cols}};
}

MintpyFile stack_of(const EarlierResult& result, const std::string& folder, Observer& observer) {
  UnwrappedPairs pairs({{result.path()}}, {}, {}, observer);
  pairs.drop_void_pairs(observer);
  const Index count = std::ssize(pairs.entries());
  MintpyFile file{folder + "/inputs", "ifgramStack.h5", pairs.rasters()};
  file.layout = {common_attributes(result, file.rasters, find_reference(pairs, {}, observer),
                                   "ifgramStack", "radian"),
                 plane_axes(file.rasters),
                 {{"unwrapPhase", SampleType::float32, {2, 0, 1}},
                  {"coherence", SampleType::float32, {2, 0, 1}},
                  {"connectComponent", SampleType::uint16, {2, 0, 1}}}};
  file.layout.axes.insert(file.layout.axes.end(), {{"pair", count}, {"role", 2}});
  std::vector<UnwrappedPairs::Entry> entries = pairs.entries();
  const auto ends_of = [](const UnwrappedPairs::Entry& entry) {
    return Pair{std::min(entry.pair.reference, entry.pair.secondary),
                std::max(entry.pair.reference, entry.pair.secondary)};
  };
  std::ranges::stable_sort(entries, {}, ends_of);
  std::vector<std::string> dates;
  for (Index i = 0; i < count; ++i) {
    const UnwrappedPairs::Entry& entry = entries[i];
    const Pair ends = ends_of(entry);
    dates.insert(dates.end(), {to_string(pairs.dates()[ends.reference]),
                               to_string(pairs.dates()[ends.secondary])});
    file.planes.insert(
        file.planes.end(),
        {{"unwrapPhase", i, entry.phase, ends == entry.pair ? 1.0 : -1.0},
         {"coherence", i, pairs.common_coherence().value_or(entry.coherence.value_or(0))},
         {"connectComponent", i, entry.component.value_or(0)}});
  }
  file.layout.constants = {{"date", {2, 3}, dates},
                           {"bperp", {2}, std::vector<Index>(count)},
                           {.name = "dropIfgram",
                            .axes = {2},
                            .values = std::vector<Index>(count, 1),
                            .is_boolean = true}};
  return file;
}

std::vector<MintpyFile> series_of(const EarlierResult& result, const std::string& folder,
                                  Observer& observer) {
  namespace names = timeseries_layers;
  const std::vector<Index> cell = result.counts("reference_cell", 2, 0);
  std::vector<std::string> dates;
  for (const Date date : result.dates()) dates.push_back(to_string(date));
  const auto describe = [&](MintpyFile& file, const char* type, const char* unit) {
    file.layout.attributes =
        common_attributes(result, file.rasters, {cell[0], cell[1]}, type, unit);
    append(file.layout.attributes, {{"REF_DATE", dates.at(0)},
                                    {"START_DATE", dates.at(0)},
                                    {"END_DATE", dates.back()},
                                    {"DATE12", dates.at(0) + "_" + dates.back()}});
    file.layout.axes = plane_axes(file.rasters);
  };

  MintpyFile series{folder, "timeseries.h5"};
  const std::shared_ptr displacement = result.planes(names::displacement);
  for (Index i = 0; i < std::ssize(dates); ++i)
    series.planes.push_back(
        {"timeseries", i, series.rasters.add(make_plane_reader(displacement, i), observer)});
  describe(series, "timeseries", "m");
  series.layout.axes.push_back({"epoch", std::ssize(dates)});
  series.layout.layers = {{"timeseries", SampleType::float32, {2, 0, 1}}};
  series.layout.constants = {{"date", {2}, dates},
                             {"bperp", {2}, std::vector<Index>(dates.size())}};

  MintpyFile velocity{folder, "velocity.h5"};
  for (const auto& [theirs, ours] :
       {std::pair{"velocity", names::velocity}, std::pair{"velocityStd", names::velocity_stderr}}) {
    velocity.planes.push_back({theirs, 0, velocity.rasters.add(result.planes(ours), observer)});
    velocity.layout.layers.push_back({theirs, SampleType::float32, {0, 1}});
  }
  describe(velocity, "velocity", "m/year");
  return {series, velocity};
}

}  // namespace

RunSummary export_to_mintpy(Communicator& alone, const ExportRequest& request,
                            const RunOptions& options, Observer& observer) {
  const auto result = EarlierResult::open(request.source, {"unwrap", "timeseries"});
  if (!result) {
    File::open_to_read(split_raster_name(request.source.name).file).close();
    throw InputError(
        compose("`to` mintpy takes a whole result of unwrap or timeseries, and {} is not one.",
                request.source.name));
  }
  const std::vector<MintpyFile> files =
      result->command() == "unwrap" ? std::vector{stack_of(*result, options.output, observer)}
                                    : series_of(*result, options.output, observer);
  std::vector<std::string> paths(files.size());
  std::ranges::transform(files, paths.begin(),
                         [](const MintpyFile& file) { return file.folder + "/" + file.name; });
  make_folder(files[0].folder);
  check_output_paths(paths, {}, {result->path()}, options.overwrite, options.resume);
  RunSummary summary;
  for (std::size_t i = 0; i < files.size(); ++i) {
    RunOptions own = options;
    own.output = paths[i];
    CopyWork work(files[i]);
    CommandJob job = work.job("export", files[i].layout, hdf5_output(own.output));
    job.inputs = {result->path()};
    job.resumable = false;
    summary = run_job(alone, own, observer, std::move(job));
  }
  return summary;
}

}  // namespace halocorr
