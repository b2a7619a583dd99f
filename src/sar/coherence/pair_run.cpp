#include "src/sar/coherence/pair_run.hpp"

#include <fmt/format.h>

#include <deque>

#include "kernels/stack/stack.hpp"
#include "runtime/compose.hpp"
#include "src/sar/coherence/pair_work.hpp"
#include "src/sar/coherence/quicklook.hpp"

namespace halocorr {
namespace {

void warn_of_looks(const CoherenceOptions& options, Observer& observer) {
  const Index looks = options.parameters.looks.count();
  const Index nominal_looks = looks * options.parameters.window.count();
  if (options.layers.coherence && nominal_looks < 9) {
    observer.warn(compose(
        "window and looks span only {} of the 9 or more samples that coherence needs, so it is "
        "biased high. Use a larger `window` or more `looks`.",
        nominal_looks));
  }
  if (options.layers.dispersion && looks > 1) {
    observer.warn(
        compose("the dispersion of amplitudes that are averaged over looks is lower than the "
                "persistent-scatterer index, and that index's thresholds do not hold for it. For "
                "the index, use `looks` 1x1."));
  }
}

/// `sums` are those of a `PairWork`.
std::vector<PairFigures> figures_of(const PairRun& run, const std::vector<Int128>& sums) {
  std::vector<PairFigures> figures;
  for (std::size_t i = 0; i < run.plan.pairs.size(); ++i) {
    const auto valid = static_cast<double>(sums[2 * i]);
    figures.push_back({run.inputs.image(run.plan.pairs[i].reference).name,
                       run.inputs.image(run.plan.pairs[i].secondary).name,
                       valid / static_cast<double>(run.grid.cells().count())});
    if (run.options.layers.coherence && valid > 0)
      figures.back().mean_coherence =
          static_cast<double>(sums[2 * i + 1]) / PlaneTally::steps_in_one / valid;
  }
  return figures;
}

/// Names each image that has no valid cell in any plane, or else the pair that has none.
void warn_of_voids(const PairRun& run, const std::vector<Int128>& sums, Observer& observer) {
  const std::size_t pairs = run.plan.pairs.size();
  std::vector<bool> is_seen(run.inputs.size());
  for (std::size_t i = 0; i < sums.size() / 2; ++i) {
    const Pair pair = i < pairs ? run.plan.pairs[i] : Pair{Index(i - pairs), Index(i - pairs)};
    if (sums[2 * i] > 0) is_seen[pair.reference] = is_seen[pair.secondary] = true;
  }
  const bool is_any_seen = std::ranges::count(is_seen, true) > 0;
  std::vector<std::string> voids;
  const auto add = [&](const std::string& text) {
    if (std::ranges::count(voids, text) == 0 && voids.size() < 10) voids.push_back(text);
  };
  for (std::size_t i = 0; i < sums.size() / 2; ++i) {
    if (sums[2 * i] > 0) continue;
    const Pair pair = i < pairs ? run.plan.pairs[i] : Pair{Index(i - pairs), Index(i - pairs)};
    const std::string& reference = run.inputs.image(pair.reference).name;
    const std::string& secondary = run.inputs.image(pair.secondary).name;
    if (i >= pairs || is_seen[pair.reference] != is_seen[pair.secondary]) {
      add((is_seen[pair.reference] ? secondary : reference) +
          " is all void, and so is every plane that is made from it");
    } else {
      add(fmt::format(
          "the pair of {} and {} is all void: no cell has enough samples that are valid in both",
          reference, secondary));
    }
  }
  for (const std::string& text : voids)
    observer.warn(text + ". Zero, NaN and no-data samples are not valid.");
  if (!is_any_seen) warn_of_mask_sense(run.inputs, observer);
}

std::deque<ScratchPlane> reused_planes(const PairRun& run) {
  std::deque<ScratchPlane> planes;
  const Shape cells = run.grid.cells();
  for (const std::optional<Index> plane : run.plan.reused) {
    for (const Layer& layer : run.layout.layers) {
      if (!plane || layer.axes.size() < 3) continue;
      planes.push_back(
          run.earlier->plane(layer.name, *plane, cells.rows, cells.cols * size_of(layer.type)));
    }
  }
  return planes;
}

}  // namespace

void check_coherence_options(const CoherenceOptions& options) {
  validate(options.parameters);
  const LayerChoice layers = options.layers;
  if (!layers.coherence && !layers.interferogram && !layers.amplitude && !layers.dispersion) {
    throw InputError(
        compose("`layers` is empty. Choose from coherence, interferogram and amplitude."));
  }
  if (options.parameters.remove_fringes && !layers.coherence) {
    throw InputError(
        compose("`remove-fringes` changes only the coherence. Add coherence to `layers`."));
  }
  if (!options.quicklook.empty() && !layers.coherence && !layers.interferogram) {
    throw InputError(
        compose("`quicklook` shows the coherence and the phase. Add one of coherence and "
                "interferogram to `layers`."));
  }
}

RunSummary run_pairs(Communicator& ranks, PairRun run, const RunOptions& options,
                     Observer& observer) {
  warn_of_looks(run.options, observer);
  const LayerChoice layers = run.options.layers;
  if (!layers.coherence && !layers.interferogram && !layers.amplitude) run.plan = {};
  const SlcRasters rasters = run.inputs.rasters(run.plan.images_used(run.inputs.size(), layers));
  std::deque<ScratchPlane> planes = reused_planes(run);
  std::vector<ScratchPlane*> reused(planes.size());
  std::ranges::transform(planes, reused.begin(), [](ScratchPlane& plane) { return &plane; });

  PairWork work(run.options, rasters, run.plan, reused, run.grid, run.layout);
  CommandJob job = work.job(run.command, run.layout, hdf5_output(options.output));
  job.inputs = run.inputs.files();
  if (run.earlier != nullptr) run.earlier->attach(job);
  job.before_publishing = [&](JobContext& context) {
    const std::vector<Int128> sums = work.total_sums(*context.reduction);
    context.pairs = figures_of(run, sums);
    if (run.earlier != nullptr) context.planes_reused = run.plan.count_reused();
    warn_of_voids(run, sums, observer);
  };
  job.quicklook = {run.options.quicklook, [&] {
                     draw_coherence_quicklook(options.output, run.layout, run.options.quicklook);
                   }};
  return run_job(ranks, options, observer, std::move(job));
}

}  // namespace halocorr
