#include "src/link.hpp"

#include <deque>

#include "runtime/compose.hpp"
#include "src/sar/link/layout.hpp"
#include "src/sar/link/quicklook.hpp"
#include "src/sar/link/setup.hpp"
#include "src/sar/link/work.hpp"

namespace halocorr {
namespace {

SlcRasters rasters_of(const SlcInputs& inputs, Range dates) {
  std::vector<bool> used(inputs.size());
  std::fill(used.begin() + dates.begin, used.begin() + dates.end, true);
  return inputs.rasters(used);
}

void warn_of_dates_without_phase(const SlcInputs& inputs, const std::vector<Index>& dates,
                                 Observer& observer) {
  if (dates.empty()) return;
  if (std::ssize(dates) == inputs.size()) warn_of_mask_sense(inputs, observer);
  observer.warn(compose(
      "{} of the {} dates {} no phase in any cell. The first is {}. Zero, NaN and no-data samples "
      "are not valid, and a gap of more than `compressed` ministacks cannot be bridged.",
      dates.size(), inputs.size(), dates.size() == 1 ? "has" : "have",
      inputs.image(dates[0]).name));
}

/// Has the planes of the full ministacks copied from the result that is extended.
void copy_finished_planes(const ExtendedResult& earlier, const LinkSetup& setup, Index dates,
                          std::deque<ScratchPlane>& planes, CopyWork& copies) {
  const Shape cells = setup.grid.cells();
  const std::vector<Layer>& layers = setup.layout.layers;
  for (const auto& [name, count] : {std::pair{link_layers::phase, dates},
                                    {link_layers::ministack_coherence, setup.first_ministack}}) {
    for (Index i = 0; i < count; ++i) {
      planes.push_back(earlier.plane(name, i, cells.rows, cells.cols * Index{sizeof(float)}));
      copies.add(planes.back(), std::ranges::find(layers, name, &Layer::name) - layers.begin(), i);
    }
  }
}

}  // namespace

RunSummary run_link(Communicator& ranks, const LinkRequest& request, const RunOptions& options,
                    Observer& observer) {
  const LinkParameters& parameters = request.parameters;
  const LinkSetup setup(request, observer);
  const SlcInputs& inputs = setup.inputs;
  const std::optional<ExtendedResult>& earlier = setup.stack.earlier();
  const Index count = inputs.size();
  const Index reused = setup.first_ministack * parameters.ministack;

  CommandJob job{.command = "link",
                 .inputs = inputs.files(),
                 .layout = setup.layout,
                 .output = hdf5_output(options.output)};
  job.bytes_read = [all = rasters_of(inputs, {0, count}).rasters] { return all.bytes_read(); };
  const auto passes = linking::Pass::plan(parameters, count, setup.grid.region.shape(),
                                          setup.first_ministack, request.keep_state);
  LinkState state(passes[0].geometry(), parameters.compressed);
  std::deque<ScratchPlane> finished;
  CopyWork copies;
  if (earlier) {
    state.take_from(*earlier, setup.first_ministack);
    copy_finished_planes(*earlier, setup, reused, finished, copies);
    observer.note(compose("using the phases of {} dates from {}, and linking the last {}.", reused,
                          earlier->path(), count - reused));
  }
  if (request.keep_state) state.keep(count / parameters.ministack, job.layout, copies);
  std::deque<LinkWork> works;
  Stages stages;
  for (const linking::Pass& pass : passes) {
    stages.push_back(
        works.emplace_back(pass, rasters_of(inputs, pass.dates()), setup.grid, job.layout, state)
            .stage());
  }
  if (!copies.is_empty()) stages.push_back(copies.stage());
  job.stages = [&](JobContext& /*context*/) { return stages; };
  if (earlier) earlier->attach(job);
  job.before_publishing = [&](JobContext& context) {
    std::vector<Index> without_phase;
    Index unconverged = 0;
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const std::vector<Int128> sums = works[i].total_sums(*context.reduction);
      const Range dates = passes[i].dates();
      for (Index date = dates.begin; date < dates.end; ++date) {
        if (sums[2 * (date - dates.begin)] == 0 && !setup.stack.is_absent(date))
          without_phase.push_back(date);
      }
      unconverged += static_cast<Index>(sums.back());
    }
    context.unconverged_cells = unconverged;
    if (earlier) context.planes_reused = reused;
    warn_of_dates_without_phase(inputs, without_phase, observer);
  };
  job.quicklook = {request.quicklook,
                   [&] { draw_link_quicklook(options.output, count, request.quicklook); }};
  return run_job(ranks, options, observer, std::move(job));
}

}  // namespace halocorr
