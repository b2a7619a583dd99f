#include "src/displacement.hpp"

#include "io/gdal/module.hpp"
#include "io/picture/canvas.hpp"
#include "io/result/output_paths.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "src/export.hpp"
#include "src/mosaic.hpp"
#include "src/run/report.hpp"
#include "src/sar/frame.hpp"
#include "src/sar/link/setup.hpp"
#include "src/sar/stack_layout.hpp"
#include "src/sar/timeseries/layout.hpp"
#include "src/unwrap.hpp"

namespace halocorr {
namespace {

/// Refuses pairs that leave a gap, or that `unwrap` would take otherwise than the user means.
void check_pairs(const DisplacementRequest& request, const DatedStack& stack) {
  Observer silent;
  const std::vector<Date>& dates = stack.dates();
  const std::vector<Pair> pairs =
      choose_pairs(request.pairs, stack.size(), dates, request.max_days, silent);
  if (pairs != stack.pairs(request.pairs, request.max_days, silent)) {
    throw InputError(
        compose("`pairs` {} counts the images as they are listed. List them in the "
                "order of their dates.",
                request.pairs));
  }
  if (const auto gap = find_gap(pairs, dates))
    throw InputError(
        compose("the network is disconnected: {}. Change `pairs` or `max-days`.", *gap));
  if (request.looks) check_range("nlooks", *request.looks, 1, 1e9);
  if (request.link.extend.empty()) return;
  const ExtendedResult earlier(request.link.extend + "/unwrapped.nc", "unwrap");
  for (const auto& [name, value] :
       Attributes{{"pair_rule", request.pairs}, {"nlooks", request.looks.value_or(1)}})
    earlier.check_parameter(name, &value);
}

/// Refuses now what a later step would refuse after hours. Returns the input files.
std::vector<std::string> check_steps(const DisplacementRequest& request,
                                     const std::vector<LinkStep>& steps) {
  Observer silent;
  std::vector<std::string> files;
  std::optional<Georeferencing> lattice;
  Box cells;
  for (const LinkStep& step : steps) {
    const LinkSetup setup(step.request, silent);
    if (setup.stack.dates().empty())
      throw InputError(
          compose("a velocity needs the date of every image, and not all have one. Give `dates`."));
    if (find_value(setup.layout.attributes, "wavelength") == nullptr)
      require_wavelength(setup.inputs.images(), step.request.wavelength);
    std::optional<Georeferencing> map = setup.inputs.images().georeferencing();
    if (map) map = grid_of_cells(*map, setup.grid.region, setup.grid.stride);
    if (&step == steps.data()) {
      check_pairs(request, setup.stack);
      std::tie(lattice, cells) = std::pair(map, whole(setup.grid.cells()));
    } else if (lattice && map) {
      cells = box_around(cells, place_on(*lattice, {*map, setup.grid.cells()}).value_or(cells));
    }
    std::ranges::move(setup.inputs.files(), std::back_inserter(files));
    if (!step.request.extend.empty()) files.push_back(step.request.extend);
  }
  if (lattice) lattice = area_of(*lattice, cells).grid;
  named_reference(completed(request.series, true), cells.shape(), lattice);
  return files;
}

void add_up(RunSummary& all, const RunSummary& step) {
  for (const auto total :
       {&RunSummary::work_total, &RunSummary::work_computed, &RunSummary::work_resumed,
        &RunSummary::bytes_read, &RunSummary::bytes_written})
    all.*total += step.*total;
  all.wall_seconds = step.wall_seconds;
  if (step.outcome == Outcome::complete) all.outcome = Outcome::complete;
}

}  // namespace

RunSummary run_displacement(Communicator& ranks, const DisplacementRequest& request,
                            RunOptions options, Observer& observer) {
  const std::vector<LinkStep> links = plan_link_steps(request.link, observer);
  std::ranges::move(check_steps(request, links), std::back_inserter(options.protected_files));
  if (names_pair_file(request.pairs)) options.protected_files.push_back(request.pairs);
  const std::string folder = options.output + "/";
  const std::string linked = folder + "linked.nc";
  const std::string unwrapped = folder + "unwrapped.nc";
  const std::string series = folder + "timeseries.nc";
  const std::string map = folder + "velocity.tif";
  const std::string picture = folder + "velocity.png";
  std::vector<std::string> bursts;
  for (const LinkStep& link : links) {
    if (!link.burst.empty()) bursts.push_back(folder + link.file());
  }
  if (ranks.is_root()) {
    make_folder(bursts.empty() ? options.output : folder + "bursts");
    std::vector<std::string> results = bursts;
    results.insert(results.end(), {linked, unwrapped, series, map});
    check_output_paths(
        results,
        {{"output", picture, png_signature},
         {"quicklook", request.quicklook == picture ? "" : request.quicklook, png_signature},
         {"report", options.report, report_signature}},
        options.protected_files, options.overwrite, options.resume);
  }
  ranks.agree();

  const std::size_t steps = bursts.size() + 3;
  std::vector<std::string> reports;
  options.edit_report = [&](const std::string& report) {
    reports.push_back(report);
    return join_reports("displacement", reports, steps);
  };
  std::size_t number = 0;
  const auto step = [&](const std::string& name, const std::string& output) {
    observer.note(compose("step {} of {}: {}.", ++number, steps, name));
    options.output = output;
    return options;
  };
  RunSummary summary;
  for (const LinkStep& link : links) {
    const std::string name = link.burst.empty() ? "linking" : "linking " + link.burst;
    const RunSummary own =
        run_link(ranks, link.request, step(name, folder + link.file()), observer);
    if (number == 1) summary = own;
    if (number > 1) add_up(summary, own);
    options.resources.device = summary.device;
  }
  if (!bursts.empty())
    add_up(summary, run_mosaic(ranks, {bursts}, step("joining the bursts", linked), observer));
  const std::string& earlier = request.link.extend;
  const RunSummary planes = run_unwrap(ranks,
                                       {.input = {linked},
                                        .pairs = request.pairs,
                                        .max_days = request.max_days,
                                        .looks = request.looks,
                                        .extend = earlier.empty() ? "" : earlier + "/unwrapped.nc"},
                                       step("unwrapping", unwrapped), observer);
  add_up(summary, planes);
  summary.planes = planes.planes;
  add_up(summary,
         run_timeseries(ranks,
                        {.inputs = {{unwrapped}}, .options = request.series, .quicklook = picture},
                        step("the time series", series), observer));

  if (ranks.is_root() && !request.quicklook.empty()) draw_velocity(series, request.quicklook);
  if (ranks.is_root() && gdal::find_module() == nullptr) {
    observer.note("velocity.tif is left out, because GDAL is not present.");
  } else {
    options.output = map;
    options.report.clear();
    options.time_limit.reset();
    run_export(ranks, {{series + ":/" + timeseries_layers::velocity}}, options, observer);
  }
  ranks.agree();
  summary.wall_seconds = options.clock.seconds();
  return summary;
}

}  // namespace halocorr
