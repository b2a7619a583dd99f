#include "src/export.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "io/files/paths.hpp"
#include "runtime/compose.hpp"
#include "src/export/mintpy.hpp"
#include "src/export/points.hpp"
#include "src/export/work.hpp"

namespace halocorr {
namespace {

RunSummary export_alone(Communicator& alone, const ExportRequest& request,
                        const RunOptions& options, Observer& observer) {
  allow_many_open_files();
  const bool is_table = !request.points.empty() || extension_of(options.output) == ".csv";
  if (request.geocoding && (request.to_mintpy || is_table))
    throw InputError(
        compose("`lat` and `lon` are for a map, such as a .tif file. Leave them out."));
  if (request.to_mintpy) return export_to_mintpy(alone, request, options, observer);
  ReaderPointer source = open_raster(request.source, SampleKind::any);
  tell_remarks(source->info(), observer);
  check_band_was_used(request.source, source->info());
  if (is_table) return export_points(alone, request, *source, options, observer);
  std::vector<std::string> files = source->info().files;
  std::optional<Geocoder> geocoder;
  if (request.geocoding) {
    geocoder.emplace(*request.geocoding, source->info(), observer);
    std::ranges::copy(geocoder->files(), std::back_inserter(files));
    source = geocoder->put_on_map(std::move(source));
  }
  const std::shared_ptr<RasterReader> first = std::move(source);
  std::vector<ExportedPlane> planes = plan_export(request, *first, options.output);
  // Those that are there go first, so that none is added to the files of another raster.
  if (options.if_exists() == IfExists::compare) {
    const auto is_begun = [](const ExportedPlane& plane) {
      return is_present(exported_paths(plane.output.info.name).front());
    };
    const auto is_ended = [](const ExportedPlane& plane) {
      return is_present(exported_paths(plane.output.info.name).back());
    };
    std::stable_partition(planes.begin(), planes.end(), is_ended);
    std::stable_partition(planes.begin(), planes.end(), is_begun);
  }
  ExportWork work(first, planes, geocoder ? &*geocoder : nullptr, options);
  CommandJob job{.command = "export",
                 .inputs = files,
                 .bytes_read = [&] { return work.bytes_read(); },
                 .stages = [&](JobContext& /*context*/) { return Stages{work.stage()}; }};
  std::set<std::string> names;
  for (const ExportedPlane& plane : planes) {
    const std::string& path = plane.output.info.name;
    if (plane.band > 0) continue;
    if (!names.insert(path).second) {
      throw InputError(
          fmt::format("several planes would be written to {}. Put {{index}} in the name.", path));
    }
    const std::string folder = std::filesystem::path(path).parent_path();
    if (path != options.output && !folder.empty()) job.output.folders.push_back(folder);
    std::ranges::move(exported_paths(path), std::back_inserter(job.output.paths));
  }
  return run_job(alone, options, observer, std::move(job));
}

}  // namespace

RunSummary run_export(Communicator& ranks, const ExportRequest& request, RunOptions options,
                      Observer& observer) {
  if (request.index && request.source.band)
    throw InputError(compose("`index` and `band` both pick a plane. Give one."));
  // There is nothing to compute, so a config file that asks for the GPU is no error.
  options.resources.device = Device::cpu;
  RunSummary summary;
  if (!ranks.is_root()) return summary;
  Communicator alone(MPI_COMM_SELF);
  try {
    alone.together([&] { summary = export_alone(alone, request, options, observer); });
  } catch (const AgreedError& error) {
    // The other ranks have yet to hear of it.
    alone.close();
    throw Error(error.status(), error.message());
  }
  alone.close();
  return summary;
}

}  // namespace halocorr
