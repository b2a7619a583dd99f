#include "src/stack.hpp"

#include <fmt/format.h>

#include "runtime/compose.hpp"
#include "src/sar/coherence/pair_run.hpp"
#include "src/sar/dated_stack.hpp"
#include "src/sar/stack_layout.hpp"

namespace halocorr {
namespace {

Index first_date_after(Date event, const StackRequest& request, const std::vector<Date>& dates,
                       Observer& observer) {
  if (!request.options.layers.coherence)
    throw InputError(compose("`event` compares coherences. Add coherence to `layers`."));
  if (dates.empty()) {
    throw InputError(
        compose("`event` needs the date of every input, and not all have one. Give `dates`."));
  }
  const Index after = std::ranges::lower_bound(dates, event) - dates.begin();
  if (after == 0 || after == std::ssize(dates)) {
    throw InputError(
        compose("`event` {} needs a date before it and one on or after it, but the dates run from "
                "{} to {}.",
                to_string(event), to_string(dates.front()), to_string(dates.back())));
  }
  if (after < 4) {
    observer.warn(
        compose("/drop_score is NaN, because it needs 3 pairs before `event`, and there {}.",
                after == 1   ? "are none"
                : after == 2 ? "is one"
                             : "are two"));
  }
  return after;
}

/// Refuses an earlier result that has other layers, or was made from other images of the same
/// dates.
void check_earlier(const ExtendedResult& earlier, const DatedStack& stack, const SlcInputs& inputs,
                   LayerChoice layers, Observer& observer) {
  for (const auto& [name, is_wanted] : {std::pair{layer_names::coherence, layers.coherence},
                                        {layer_names::interferogram, layers.interferogram},
                                        {layer_names::amplitude_reference, layers.amplitude},
                                        {layer_names::dispersion, layers.dispersion}}) {
    if (earlier.result().has(name) == is_wanted) continue;
    throw InputError(compose("{} has {}/{}. `extend` needs the same `layers`.", earlier.path(),
                             is_wanted ? "no " : "", name));
  }
  const std::vector<std::string> names = find_texts(earlier.result().attributes(), "inputs");
  for (Index i = 0; i < std::ssize(names); ++i) {
    if (!stack.is_absent(i) && inputs.image(i).bands == 1)
      earlier.check_raster(names[i], inputs.image(i).name, observer);
  }
}

}  // namespace

RunSummary run_stack(Communicator& ranks, const StackRequest& request, RunOptions options,
                     Observer& observer) {
  check_coherence_options(request.options);
  DatedStack stack("stack", {request.images, request.dates}, request.extend, request.options,
                   observer);
  const std::vector<Date>& dates = stack.dates();
  const std::optional<ExtendedResult>& earlier = stack.earlier();
  PairPlan plan{stack.pairs(request.pairs, request.max_days, observer)};
  if (names_pair_file(request.pairs)) options.protected_files.push_back(request.pairs);
  if (request.event) plan.after_event = first_date_after(*request.event, request, dates, observer);
  Attributes rule{{"pair_rule", request.pairs}};
  if (request.max_days) rule.emplace_back("max_days", *request.max_days);
  if (earlier) {
    for (const char* name : {"pair_rule", "max_days"})
      earlier->check_parameter(name, find_value(rule, name));
    plan.reused = earlier->find_pairs(plan.pairs, dates);
  }
  const SlcInputs& inputs =
      stack.open(plan.images_used(stack.size(), request.options.layers), observer);
  const CellGrid grid =
      make_cell_grid(inputs.image(0), request.options.parameters.looks, request.options.region);
  const Index pairs = std::ssize(plan.pairs);
  ResultLayout layout = coherence_layout(request.options, inputs, grid, pairs, request.event);
  add_pairs(layout, plan.pairs, dates);
  append(layout.attributes, stack.attributes(inputs));
  append(layout.attributes, rule);
  if (earlier) {
    earlier->adopt(layout, inputs.images(), observer);
    check_earlier(*earlier, stack, inputs, request.options.layers, observer);
  }
  observer.note(fmt::format(
      "using the {} pair{} of {} {}{}.", pairs, pairs == 1 ? "" : "s", inputs.size(),
      dates.empty() ? "images in the order given"
                    : "dates from " + to_string(dates.front()) + " to " + to_string(dates.back()),
      earlier ? fmt::format(", {} of them from {}", plan.count_reused(), earlier->path()) : ""));
  return run_pairs(ranks,
                   {"stack", request.options, inputs, grid, std::move(plan), std::move(layout),
                    earlier ? &*earlier : nullptr},
                   options, observer);
}

}  // namespace halocorr
