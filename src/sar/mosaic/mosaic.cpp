#include "src/mosaic.hpp"

#include "runtime/compose.hpp"
#include "src/sar/coherence/layout.hpp"
#include "src/sar/coherence/quicklook.hpp"
#include "src/sar/link/quicklook.hpp"
#include "src/sar/mosaic/parts.hpp"
#include "src/sar/mosaic/work.hpp"

namespace halocorr {

RunSummary run_mosaic(Communicator& ranks, const MosaicRequest& request, RunOptions options,
                      Observer& observer) {
  // There is nothing to compute, so a config file that asks for the GPU is no error.
  options.resources.device = Device::cpu;
  const MosaicParts parts(request.inputs, observer);
  const bool is_linked = parts.results[0].command() == "link";
  if (!request.quicklook.empty() && !is_linked && parts.layers[0] != layer_names::coherence &&
      parts.layers[0] != layer_names::interferogram)
    throw InputError(compose("`quicklook` shows a coherence or a phase, and the parts have none."));
  const ResultLayout layout = parts.layout();
  MosaicWork work(parts.rasters, parts.places, parts.area.shape);
  CommandJob job{.command = "mosaic",
                 .layout = layout,
                 .output = hdf5_output(options.output),
                 .stages = [&](JobContext& /*context*/) { return Stages{work.stage()}; }};
  job.reads(parts.rasters);
  job.inputs = request.inputs;
  job.quicklook = {request.quicklook, [&] {
                     is_linked
                         ? draw_link_quicklook(options.output, parts.rasters.info(0).planes,
                                               request.quicklook)
                         : draw_coherence_quicklook(options.output, layout, request.quicklook);
                   }};
  return run_job(ranks, options, observer, std::move(job));
}

}  // namespace halocorr
