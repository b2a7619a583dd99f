#include "src/match/match.hpp"

#include <fmt/compile.h>

#include "io/picture/canvas.hpp"
#include "src/match/layout.hpp"
#include "src/match/picture_work.hpp"
#include "src/match/quicklook.hpp"

namespace halocorr {
namespace {

void check_request(const MatchRequest& request, const RunOptions& options) {
  if (request.rasters.size() < 2) throw InputError("match needs a picture and an object.");
  if (request.selection.best < 1) throw InputError("--best 0 asks for nothing. Give 1 or more.");
  if (request.selection.first && !request.selection.threshold)
    throw InputError("--first needs --threshold. For the best position, leave it out.");
  if (request.maps && options.output.empty())
    throw InputError("--map needs a result to store the maps in. Add -o FILE.");
}

/// Collective, for the ranks must agree on their units. Only a GPU gains from large ones. Maps must
/// not depend on --memory.
Index unit_samples(Communicator& ranks, const MatchRequest& request, const Placement& placement) {
  constexpr Index ample_bytes_per_sample = 128;
  Index samples = Matcher::usual_unit_samples / (placement.device == Device::gpu ? 1 : 4);
  if (placement.memory_cap && !request.maps)
    samples = std::min(samples, *placement.memory_cap / ample_bytes_per_sample);
  return std::stoll(ranks.broadcast(std::to_string(samples)));
}

/// Collective. Returns the bytes that this rank wrote.
Index store_hits(Communicator& ranks, const HitStore& hits, Index count, ResultFile& result,
                 const std::string& name) {
  std::optional<RowWriter> table;
  if (ranks.is_root()) table = add_table(result.staged(), name, hit_table(count));
  Index written = 0;
  hits.replay(ranks, [&](Index object, std::span<const Hit> some) {
    if (!table) return;
    std::vector<HitRow> rows;
    for (const Hit& hit : some) rows.push_back({object, hit});
    table->write({written, written + std::ssize(rows)}, std::as_bytes(std::span(rows)));
    written += std::ssize(rows);
  });
  return written * Index{sizeof(HitRow)};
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
  Run run(ranks, options, observer, "match");
  Matcher matcher(inputs.objects, inputs.picture->info().shape,
                  unit_samples(ranks, request, run.place()));
  ResultLayout layout = match_layout(request, inputs, matcher);
  run.identify(layout, inputs.files);
  run.check_outputs(optional_result(options.output),
                    {{"--quicklook", request.quicklook, png_signature}}, inputs.files);

  // A complete result is left alone, but the search is made again for the hits that are printed.
  const bool stores = !options.output.empty() && !run.is_already_complete();
  HitStore hits(request.metric, request.selection, inputs.objects.size(), options.output);
  PictureWork work(*inputs.picture, inputs.objects, matcher, hits, request.maps && stores);
  run.prepare(work, Schedule::all(work.units()));
  matcher.prepare(run.placement().device);
  std::optional<ResultFile> result;
  if (stores) {
    append(layout.attributes, run.provenance());
    work.write_to(result.emplace(ranks, options.output, options.overwrite, layout).layers());
  }
  run.stream();
  const Index bytes_read = inputs.picture->bytes_read() + inputs.object_bytes_read;
  run.count_written(work.bytes_written());

  // The result comes first, so that it stands even if nobody reads what is printed.
  const Index count = hits.combine(ranks);
  if (result) {
    run.count_written(store_hits(ranks, hits, count, *result, options.output));
    result->publish();
  }
  MatchQuicklook quicklook(inputs);
  if (ranks.is_root()) print("object,row,col,score\n");
  hits.replay(ranks, [&](Index object, std::span<const Hit> some) {
    if (!ranks.is_root()) return;
    print(as_csv(object, some));
    if (!request.quicklook.empty()) quicklook.note(object, some);
  });
  run.after_result([&] {
    if (!request.quicklook.empty()) quicklook.draw(request.quicklook);
  });
  observer.note(fmt::format("found {} hit{}.", count, count == 1 ? "" : "s"));
  return run.finish(bytes_read, 0);
}

}  // namespace halocorr
