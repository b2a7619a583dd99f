#include "src/simulate_scene.hpp"

#include <fmt/core.h>

#include <deque>
#include <filesystem>

#include "io/formats/npy.hpp"
#include "io/paths.hpp"
#include "io/plain_array_file.hpp"
#include "io/raster_reader.hpp"
#include "runtime/text.hpp"
#include "src/layer_work.hpp"

namespace halocorr {
namespace {

namespace fs = std::filesystem;

class SceneWork final : public LayerWork {
 public:
  SceneWork(const SceneRequest& request, const ResultLayout& layout)
      : LayerWork(layout), request_(request) {}

  [[nodiscard]] Footprint footprint(Device /*device*/, Index units) const override {
    return {.outputs = output_bytes(units)};
  }

  void compute(const Stream& stream, const Tile& tile) const override {
    const std::size_t images = request_.dates.value_or(2);
    SceneRows out{tile.units, tile.outputs};
    out.images.resize(images);
    if (request_.truth) {
      out.true_coherence = output<float>(tile, images);
      out.true_phase = output<float>(tile, images + 1);
    }
    simulate_scene(stream, request_.model, out);
  }

 private:
  const SceneRequest& request_;
};

std::vector<std::string> image_names(std::optional<Index> dates) {
  if (!dates) return {"reference", "secondary"};
  constexpr Index most_dates = 2000;
  if (*dates < 2 || *dates > most_dates) {
    throw InputError(fmt::format("--dates {} is out of range. Give 2 to {}.", *dates, most_dates));
  }
  constexpr Date first = std::chrono::year(2020) / 1 / 1;
  constexpr std::chrono::days repeat_cycle{12};
  std::vector<std::string> names(*dates);
  for (Index i = 0; i < *dates; ++i) names[i] = to_string(first + i * repeat_cycle);
  return names;
}

ResultLayout scene_layout(const SceneRequest& request) {
  const SceneModel& model = request.model;
  ResultLayout layout{.attributes = {{"seed", static_cast<Index>(model.seed)},
                                     {"fringes", model.fringes},
                                     {"targets", model.targets},
                                     {"target_db", model.target_db},
                                     {"border", model.border}},
                      .axes = {{"row", model.shape.rows}, {"col", model.shape.cols}}};
  for (const std::string& name : image_names(request.dates))
    layout.layers.push_back({name, model.type, {0, 1}});
  if (model.coherence) layout.attributes.emplace_back("coherence", *model.coherence);
  if (request.truth) {
    layout.layers.push_back({"true_coherence", SampleType::float32, {0, 1}});
    layout.layers.push_back({"true_phase", SampleType::float32, {0, 1}});
  }
  return layout;
}

void write_hdf5(Communicator& ranks, Run& run, SceneWork& work, ResultLayout layout,
                const RunOptions& options) {
  run.check_outputs({options.output}, {}, {});
  run.prepare(work, Schedule::all(work.shape().rows));
  append(layout.attributes, run.provenance());
  ResultFile result(ranks, options.output, options.overwrite, layout);
  work.write_to(result.layers());
  run.stream();
  result.publish();
}

void write_npy_folder(Communicator& ranks, Run& run, SceneWork& work, const ResultLayout& layout,
                      const RunOptions& options) {
  run.prepare(work, Schedule::all(work.shape().rows));
  if (ranks.is_root()) make_folder(options.output);
  std::vector<std::string> paths(layout.layers.size());
  std::ranges::transform(layout.layers, paths.begin(), [&](const Layer& layer) {
    return fs::path(options.output) / (layer.name + ".npy");
  });
  for (const std::string& path : paths) run.check_outputs({path}, {}, {});

  std::deque<PlainArrayFile> files;
  std::vector<RowWriter> writers;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const SampleType type = layout.layers[i].type;
    files.emplace_back(ranks, paths[i], options.overwrite, npy_preamble(work.shape(), type),
                       work.shape().rows, work.shape().cols * size_of(type));
    writers.push_back(files.back().rows());
  }
  work.write_to(writers);
  run.stream();
  for (StagedFile& file : files) file.publish();
}

}  // namespace

RunSummary run_simulate_scene(Communicator& ranks, const SceneRequest& request, RunOptions options,
                              Observer& observer) {
  check_raster_shape("--shape", request.model.shape);
  validate(request.model);
  require_cpu_for_simulation(options);
  allow_many_open_files();

  const ResultLayout layout = scene_layout(request);
  SceneWork work(request, layout);
  Run run(ranks, options, observer, "simulate scene");
  const std::string extension = extension_of(options.output);
  if (extension == ".h5" || extension == ".hdf5" || extension == ".nc") {
    write_hdf5(ranks, run, work, layout, options);
  } else if (extension == ".npy" || extension == ".tif" || extension == ".tiff") {
    throw InputError(fmt::format(
        "-o {}: a scene is several rasters. Name a folder, or an .h5 file.", options.output));
  } else {
    write_npy_folder(ranks, run, work, layout, options);
  }
  return run.finish(0, work.bytes_per_row());
}

}  // namespace halocorr
