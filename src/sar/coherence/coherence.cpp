#include "src/coherence.hpp"

#include "io/text/stack_lists.hpp"
#include "runtime/compose.hpp"
#include "src/sar/coherence/pair_run.hpp"
#include "src/sar/stack_dates.hpp"

namespace halocorr {
namespace {

Attributes image_attributes(const std::string& role, const RasterInfo& image,
                            std::optional<Date> date) {
  Attributes attributes = input_attributes(role, &image);
  if (!date) date = image.radar.date ? image.radar.date : date_in_path(image.name, false);
  if (date) attributes.emplace_back(role + "_date", to_string(*date));
  return attributes;
}

}  // namespace

RunSummary run_coherence(Communicator& ranks, const CoherenceRequest& request,
                         const RunOptions& options, Observer& observer) {
  if (request.options.layers.dispersion) {
    throw InputError(
        compose("`layers` dispersion is taken over the dates of a stack. Use halocorr stack."));
  }
  check_coherence_options(request.options);
  const SlcInputs inputs({{request.reference, request.flatten}, {request.secondary}},
                         request.options, observer);
  const CellGrid grid =
      make_cell_grid(inputs.image(0), request.options.parameters.looks, request.options.region);
  ResultLayout layout = coherence_layout(request.options, inputs, grid, std::nullopt);
  const auto dates =
      dates_despite_headers(inputs, observer).value_or(std::vector<std::optional<Date>>(2));
  append(layout.attributes, image_attributes("reference", inputs.image(0), dates[0]));
  append(layout.attributes, image_attributes("secondary", inputs.image(1), dates[1]));
  append(layout.attributes, input_attributes("flatten", inputs.phase(0)));
  return run_pairs(
      ranks, {"coherence", request.options, inputs, grid, {.pairs = {{0, 1}}}, std::move(layout)},
      options, observer);
}

}  // namespace halocorr
