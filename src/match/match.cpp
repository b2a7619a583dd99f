#include "src/match/match.hpp"

#include <fmt/compile.h>

#include "io/result/shared_file.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "src/match/layout.hpp"
#include "src/match/picture_work.hpp"
#include "src/match/quicklook.hpp"

namespace halocorr {
namespace {

void check_request(const MatchRequest& request, const RunOptions& options) {
  if (request.rasters.size() < 2) throw InputError("match needs a picture and an object.");
  if (request.selection.best < 1)
    throw InputError(compose("`best` 0 asks for nothing. Give 1 or more."));
  if (request.selection.first && !request.selection.threshold)
    throw InputError(compose("`first` needs `threshold`. For the best position, leave it out."));
  check_count("min-distance", request.selection.min_distance, 0, max_side);
  if (request.maps && options.output.empty())
    throw InputError(compose("`map` needs a result to store the maps in. Add `output` FILE."));
}

/// Collective, for the ranks must agree on their units. Only a GPU gains from large ones. Maps must
/// not depend on --memory.
Index unit_samples(Communicator& ranks, const MatchRequest& request, const Placement& placement) {
  constexpr Index ample_bytes_per_sample = 128;
  Index samples = Matcher::usual_unit_samples / (placement.device == Device::gpu ? 1 : 4);
  if (placement.memory_cap && !request.maps)
    samples = std::min(samples, *placement.memory_cap / ample_bytes_per_sample);
  return ranks.broadcast_values(std::vector{samples})[0];
}

/// Collective.
void store_hits(Communicator& ranks, const HitStore& hits, Index count, const StagedFile& result,
                const std::string& name) {
  show_to_root(ranks, result.file());
  std::optional<RowWriter> table;
  if (ranks.is_root()) table = add_table(result, name, hit_table(count));
  Index written = 0;
  hits.replay(ranks, [&](Index object, std::span<const Hit> some) {
    if (!table) return;
    std::vector<HitRow> rows;
    for (const Hit& hit : some) rows.push_back({object, hit});
    table->write({written, written + std::ssize(rows)}, std::as_bytes(std::span(rows)));
    written += std::ssize(rows);
  });
}

std::string as_csv(Index object, std::span<const Hit> hits) {
  std::string text;
  for (const Hit& hit : hits)
    text += fmt::format(FMT_COMPILE("{},{},{},{}\n"), object, hit.row, hit.col, hit.score);
  return text;
}

}  // namespace

RunSummary run_match(Communicator& ranks, const MatchRequest& request, const RunOptions& options,
                     Observer& observer, const Printer& print) {
  check_request(request, options);
  const MatchInputs inputs(request.rasters, request.metric, observer);
  std::optional<Matcher> matcher;
  std::optional<PictureWork> work;
  std::optional<HitStore> hits(std::in_place, request.metric, request.selection,
                               inputs.objects.size());
  MatchQuicklook quicklook(inputs);
  Index count = 0;

  // A complete result is left alone, but the search is made again for the hits that are printed.
  CommandJob job{
      .command = "match",
      .inputs = inputs.files,
      .bytes_read = [&] { return inputs.picture.bytes_read() + inputs.object_bytes_read; },
      .layout = match_layout(request, inputs),
      .output = hdf5_output(options.output),
      .prints = true};
  job.stages = [&](JobContext& context) {
    matcher.emplace(inputs.objects, inputs.picture.info(0).shape,
                    unit_samples(ranks, request, context.placement),
                    request.selection.min_distance);
    return Stages{work.emplace(inputs.picture, inputs.objects, *matcher, *hits,
                               request.maps && !context.was_complete)
                      .stage()};
  };
  job.before_publishing = [&](JobContext& context) {
    count = hits->combine(ranks);
    if (context.file != nullptr) store_hits(ranks, *hits, count, *context.file, options.output);
  };
  // The result comes first, so that it stands even if nobody reads what is printed.
  job.after_publishing = [&](JobContext& /*context*/) {
    if (ranks.is_root()) print("object,row,col,score\n");
    hits->replay(ranks, [&](Index object, std::span<const Hit> some) {
      if (!ranks.is_root()) return;
      print(as_csv(object, some));
      if (!request.quicklook.empty()) quicklook.note(object, some);
    });
    // NFS cannot remove the progress folder while a file in it is open.
    hits.reset();
    observer.note(fmt::format("found {} hit{}.", count, count == 1 ? "" : "s"));
  };
  job.quicklook = {request.quicklook, [&] { quicklook.draw(request.quicklook); }};
  return run_job(ranks, options, observer, std::move(job));
}

}  // namespace halocorr
