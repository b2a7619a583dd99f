#include "src/unwrap.hpp"

#include "io/result/result_identity.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "src/sar/coherence/layout.hpp"
#include "src/sar/companions.hpp"
#include "src/sar/interferograms.hpp"
#include "src/sar/link/layout.hpp"
#include "src/sar/stack_layout.hpp"
#include "src/sar/unwrap/quicklook.hpp"
#include "src/sar/unwrap/work.hpp"

namespace halocorr {
namespace {

/// One plane serves all pairs.
PlaneSource plane_by_plane(const RasterSet& rasters, Index raster) {
  return {raster,
          [is_one = rasters.info(raster).planes == 1](Index plane) { return is_one ? 0 : plane; }};
}

PlaneSource add_coherence(Interferograms& input, const UnwrapRequest& request, Observer& observer) {
  RasterSet& rasters = input.rasters;
  if (request.coherence) {
    const RasterSource source =
        with_fallback(*request.coherence, input.info().plane_shape(), SampleType::float32);
    const Index index = rasters.add(input.is_linked() ? open_raster(source, SampleKind::real)
                                                      : open_planes(source, SampleKind::real),
                                    observer);
    if (rasters.info(index).planes > input.planes())
      throw InputError(
          compose("`coherence` {} has several planes, and the phase has one. Pick one with `band`.",
                  source.name));
    return plane_by_plane(rasters, index);
  }
  if (input.result && input.is_linked()) {
    const Index ministack = input.result->counts("ministack_dates", 1)[0];
    // Its planes are not those of the phase, so the set cannot compare the two.
    return {rasters.add_unchecked(input.result->planes(link_layers::ministack_coherence)),
            [&input, ministack](Index plane) {
              return std::max(input.pairs[plane].reference, input.pairs[plane].secondary) /
                     ministack;
            }};
  }
  if (!input.result || !input.result->has(layer_names::coherence)) {
    throw InputError(
        compose("{} comes without a coherence, which says where the phase may be cut. "
                "Give one with `coherence` RASTER.",
                request.input.name));
  }
  return plane_by_plane(rasters,
                        rasters.add(input.result->planes(layer_names::coherence), observer));
}

double looks_of(const Interferograms& input, const UnwrapRequest& request) {
  if (request.looks) check_range("nlooks", *request.looks, 1, 1e9);
  if (request.looks || !input.result || input.is_linked()) return request.looks.value_or(1);
  const std::vector<Index> looks = input.result->counts("looks", 2);
  return std::min(1e9, static_cast<double>(looks[0]) * static_cast<double>(looks[1]));
}

std::vector<Layer> layers_of(const Interferograms& input) {
  return {{unwrap_layers::unwrapped,
           SampleType::float32,
           input.axes(),
           {{"long_name", "unwrapped phase"}, {"units", "radians"}}},
          {unwrap_layers::component,
           SampleType::uint16,
           input.axes(),
           {{"long_name", "label of cells that are unwrapped consistently; 0 is unreliable"}}},
          input.is_linked() ? Layer{link_layers::temporal_coherence,
                                    SampleType::float32,
                                    {0, 1},
                                    {{"long_name", "temporal coherence"}}}
                            : Layer{layer_names::coherence,
                                    SampleType::float32,
                                    input.axes(),
                                    {{"long_name", "interferometric coherence"}}}};
}

/// Checks the result to extend, and says which of its planes may serve again.
KnownPlanes planes_known_to(const ExtendedResult& earlier, const Interferograms& input,
                            ResultLayout& layout, Observer& observer) {
  if (input.dates.empty() || input.pairs.empty()) {
    throw InputError(compose("`extend` matches pairs by their dates, and {} has no dated pairs.",
                             input.info().name));
  }
  earlier.adopt(layout, input.rasters, observer);
  return {earlier, input.pairs, input.dates,
          std::span(layout.layers).first(input.is_linked() ? 2 : 3), input.info().plane_shape()};
}

void write_checksums(const std::vector<UnwrapWork::Outcome>& outcomes, const RowWriter& to) {
  std::vector<std::uint32_t> checksums(outcomes.size());
  std::ranges::transform(outcomes, checksums.begin(), &UnwrapWork::Outcome::checksum);
  to.write({0, 1}, std::as_bytes(std::span(checksums)));
}

void report_planes(const Interferograms& input, const std::vector<UnwrapWork::Outcome>& outcomes,
                   JobContext& context) {
  std::vector<UnwrapFigures> figures(outcomes.size());
  std::ranges::transform(outcomes, figures.begin(), &UnwrapWork::Outcome::figures);
  const auto cells = static_cast<double>(input.info().plane_shape().count());
  for (Index i = 0; i < input.planes(); ++i) {
    const UnwrapFigures& own = figures[i];
    context.planes.push_back({input.plane_name(i), static_cast<double>(own.valid_cells) / cells,
                              static_cast<double>(own.labelled_cells) / cells, own.components,
                              own.steps, own.converged});
  }
  input.warn_of([&](Index i) { return figures[i].valid_cells == 0; },
                "no valid cell. Zero fill, NaN, no-data and masked cells are not valid.",
                context.observer);
  input.warn_of([&](Index i) { return figures[i].valid_cells > 0 && figures[i].components == 0; },
                compose("no reliable cell, so every label is 0. Take more looks, or filter first, "
                        "and check `nlooks`."),
                context.observer);
  input.warn_of([&](Index i) { return !figures[i].converged; },
                "not converged. Some regions may be on the wrong cycle.", context.observer);
}

}  // namespace

RunSummary run_unwrap(Communicator& ranks, const UnwrapRequest& request, RunOptions options,
                      Observer& observer) {
  Interferograms input(request.input, {"coherence", "stack", "filter", "link"}, SampleKind::any,
                       observer);
  UnwrapWork::Sources sources{.phase = plane_by_plane(input.rasters, 0)};
  Attributes parameters;
  if (input.is_linked()) {
    const std::string rule = request.pairs.value_or("sequential:3");
    input.pairs = choose_pairs(rule, input.info().planes, input.dates, request.max_days, observer);
    if (names_pair_file(rule)) options.protected_files.push_back(rule);
    parameters.emplace_back("pair_rule", rule);
    sources.phase = {0, [&](Index plane) { return input.pairs[plane].reference; }};
    sources.subtracted = {0, [&](Index plane) { return input.pairs[plane].secondary; }};
    if (input.result && !request.coherence) {
      sources.first_ministack_dates =
          std::min(input.info().planes, input.result->counts("ministack_dates", 1)[0]);
    }
  } else if (request.pairs || request.max_days) {
    throw InputError(
        compose("`{}` chooses interferograms of a result of link, and {} is not one. Leave it out.",
                request.pairs ? "pairs" : "max-days", request.input.name));
  }
  sources.coherence = add_coherence(input, request, observer);
  if (!input.result) input.rasters.check_bands_were_used({request.input});
  append(parameters,
         input_attributes("coherence_input", &input.rasters.info(sources.coherence.raster)));
  if (const auto mask =
          add_masks(input.rasters, request.masks, request.exclusions, parameters, observer))
    sources.mask = plane_by_plane(input.rasters, *mask);
  const double looks = looks_of(input, request);
  parameters.emplace_back("nlooks", looks);

  ResultLayout layout = input.layout(parameters, layers_of(input));
  supply_wavelength(layout, request.wavelength, observer);
  std::optional<KnownPlanes> known;
  const bool has_checksums = !input.dates.empty() && !input.pairs.empty();
  if (has_checksums) {
    known.emplace();
    layout.layers.push_back({unwrap_layers::checksum,
                             SampleType::uint32,
                             {2},
                             {{"long_name", "CRC-32 of all that went into the pair"}}});
  }
  std::optional<ExtendedResult> earlier;
  if (!request.extend.empty())
    known = planes_known_to(earlier.emplace(request.extend, "unwrap"), input, layout, observer);

  UnwrapWork work(input.rasters, sources, input.planes(), looks, !input.is_linked(),
                  std::move(known));
  CommandJob job{
      .command = "unwrap",
      .layout = layout,
      .output = hdf5_output(options.output),
      .stages = [&](JobContext& context) { return Stages{work.stage(context.placement.device)}; }};
  job.reads(input.rasters);
  if (earlier) earlier->attach(job);
  job.before_publishing = [&](JobContext& context) {
    const std::vector<UnwrapWork::Outcome> outcomes = work.outcomes(*context.reduction);
    report_planes(input, outcomes, context);
    if (earlier) {
      context.planes_reused = std::ranges::count(outcomes, true, &UnwrapWork::Outcome::was_known);
      observer.note(compose("{} of the {} pairs are unchanged, and were copied from {}.",
                            context.planes_reused.value_or(0), outcomes.size(), earlier->path()));
    }
    if (has_checksums && ranks.is_root()) write_checksums(outcomes, context.layers.back());
    if (input.is_linked() && ranks.is_root())
      copy_layer(*input.result->planes(link_layers::temporal_coherence), context.layers.at(2));
  };
  job.quicklook = {request.quicklook,
                   [&] { draw_unwrap_quicklook(options.output, request.quicklook); }};
  return run_job(ranks, options, observer, std::move(job));
}

}  // namespace halocorr
