#include "src/sar/link/setup.hpp"

#include "kernels/linking/samples.hpp"
#include "runtime/compose.hpp"
#include "runtime/text.hpp"
#include "src/sar/link/layout.hpp"

namespace halocorr {
namespace {

DatedStack stack_to_link(const LinkRequest& request, Observer& observer) {
  const LinkParameters& parameters = request.parameters;
  // A file may stand for many dates, so their number is checked once they are known.
  validate(parameters, parameters.ministack, parameters.stride);
  StackImages images{request.images, request.dates};
  if (request.extend.empty() && images.images.size() < 3) {
    images.images = single_images(images.images, nullptr);
    validate(parameters, std::ssize(images.images), parameters.stride);
  }
  return {"link",
          images,
          request.extend,
          {.more_masks = request.masks, .exclusions = request.exclusions, .area = request.area},
          observer};
}

Index ministacks_done(const std::optional<ExtendedResult>& earlier, Index ministack) {
  if (!earlier) return 0;
  if (find_value(earlier->result().attributes(), "keep_state") == nullptr) {
    throw InputError(compose(
        "{} was made without `keep-state`, so it cannot be extended. Make it again with that.",
        earlier->path()));
  }
  const AttributeValue dates = ministack;
  earlier->check_parameter("ministack_dates", &dates);
  return std::ssize(earlier->dates()) / ministack;
}

std::vector<bool> dates_from(Index first, Index count) {
  std::vector<bool> needed(count, true);
  std::fill_n(needed.begin(), first, false);
  return needed;
}

}  // namespace

LinkSetup::LinkSetup(const LinkRequest& request, Observer& observer)
    : stack(stack_to_link(request, observer)),
      first_ministack(ministacks_done(stack.earlier(), request.parameters.ministack)),
      inputs(stack.open(dates_from(first_ministack * request.parameters.ministack, stack.size()),
                        observer)),
      grid{make_cell_grid(inputs.image(0), {1, 1}, request.region).region,
           request.parameters.stride} {
  const LinkParameters& parameters = request.parameters;
  validate(parameters, stack.size(), grid.region.shape());
  if (parameters.window.count() < linking::least_neighbours) {
    observer.warn(compose(
        "`window` {} has fewer than {} samples, so the temporal coherence is NaN everywhere.",
        to_string(parameters.window), linking::least_neighbours));
  }
  if (request.keep_state && stack.dates().empty()) {
    throw InputError(compose(
        "`keep-state` is for adding later dates, and not every input has a date. Give `dates`."));
  }
  layout = link_layout(request, inputs, grid, stack.dates(), observer);
  append(layout.attributes, stack.attributes(inputs));
  if (const auto& earlier = stack.earlier()) earlier->adopt(layout, inputs.images(), observer);
}

}  // namespace halocorr
