#include <fmt/format.h>

#include "io/text/stack_lists.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"
#include "src/cli/common_options.hpp"
#include "src/match/match.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* match_examples =
    R"(Prints object,row,col,score as CSV. A position is the object's top-left corner, and objects count
from 0. Complex inputs are matched by amplitude.

Examples:
  halocorr match picture.tif ship.npy buoy.npy --threshold 0.05 --quicklook hits.png
  halocorr match secondary.npy chip.npy --metric zncc --best 5 -o scores.h5 --map
  mpirun --bind-to none -n 4 halocorr match --cases input.txt --rule single)";

Metric parse_metric(const std::string& text) {
  for (const Metric metric : {Metric::reldiff, Metric::ssd, Metric::zncc}) {
    if (lower_case(trim(text)) == name_of(metric)) return metric;
  }
  refuse_value("metric", text, "reldiff, ssd or zncc");
}

CaseRule parse_rule(const std::string& text) {
  const std::string name = lower_case(trim(text));
  if (name != "three" && name != "single") refuse_value("rule", text, "three or single");
  return name == "three" ? CaseRule::three : CaseRule::single;
}

void check_cases_stand_alone(const Arguments& arguments) {
  if (arguments.has("picture") || arguments.has("objects"))
    throw InputError(
        compose("`cases` takes its pictures and objects from its file. Name no others."));
  for (const char* name :
       {"metric", "threshold", "first", "best", "min-distance", "map", "quicklook"}) {
    if (arguments.text(name).value_or("false") == "false") continue;
    throw InputError(compose(
        "`{}` does not go with `cases`, where the file and `rule` decide. Leave it out.", name));
  }
}

void warn_of_raster_options(const Arguments& arguments, Observer& observer) {
  for (const Option& option : with_raster_options({{"object-shape"}})) {
    if (arguments.has(option.name))
      observer.warn(fmt::format("--{} is for rasters, and has no effect on --cases.", option.name));
  }
}

MatchRequest read_request(const Arguments& arguments, std::vector<std::string>& lists) {
  if (arguments.has("rule"))
    throw InputError(compose("`rule` needs `cases`. For rasters, use `metric`."));
  if (arguments.has("threshold") && arguments.has("best"))
    throw InputError(
        compose("`threshold` and `best` choose hits in different ways. Give one of them."));
  std::vector<std::string> names = expand_lists(arguments.all("objects"), lists);
  if (!arguments.has("picture") || names.empty()) {
    throw InputError(compose(
        "match needs a PICTURE and an OBJECT, or `cases` FILE. See halocorr match --help."));
  }
  names.insert(names.begin(), arguments.text("picture").value_or(""));
  MatchRequest request{.rasters = read_sources(arguments, names),
                       .metric = parse_metric(arguments.text("metric").value_or("reldiff")),
                       .selection = {arguments.number("threshold"), arguments.flag("first"),
                                     arguments.count("best").value_or(1),
                                     arguments.count("min-distance").value_or(0)},
                       .maps = arguments.flag("map"),
                       .quicklook = arguments.output("quicklook")};
  const auto shape = arguments.shape("object-shape");
  for (RasterSource& object : std::span(request.rasters).subspan(1)) {
    if (shape) object.headerless.shape = shape;
    object.headerless.is_fallback = !shape;
  }
  return request;
}

void start_match(const Session& session) {
  Arguments arguments = session.arguments;
  arguments.give_way("best", {"threshold", "first"});
  arguments.give_way("threshold", {"best"});
  arguments.give_way("picture", {"cases", "rule"});
  arguments.give_way("cases", {"picture", "objects", "metric", "threshold", "first", "best",
                               "min-distance", "map", "quicklook"});
  RunOptions options = read_run_options(session);
  const Printer print = [&](const std::string& text) { session.console.print(text); };
  if (const auto cases = arguments.text("cases")) {
    check_cases_stand_alone(arguments);
    warn_of_raster_options(arguments, session.console);
    const CaseRule rule = parse_rule(arguments.text("rule").value_or("three"));
    session.console.count_in("pictures");
    return summarise(session,
                     run_cases(session.ranks, *cases, rule, options, session.console, print));
  }
  const MatchRequest request = read_request(arguments, options.protected_files);
  summarise(session, run_match(session.ranks, request, options, session.console, print));
}

}  // namespace

Command match_command() {
  const Options own{
      {"metric", "NAME", "reldiff (default) or ssd, where lower is better; or zncc"},
      {"threshold", "T", "Report every position strictly better than T, or perfect"},
      {"first", "", "With --threshold, only each object's first"},
      {"best", "K", "Otherwise report each object's K best (default 1)"},
      {"min-distance", "D", "Drop a hit that has a better one within D pixels each way"},
      {"map", "", "Also store every position's score in the result"},
      {"quicklook", "FILE.png", "Outline the hits on the picture"},
      {"cases", "FILE", "Take the threshold, pictures and objects from a text file, or -"},
      {"rule", "three|single",
       "For --cases: three objects by the mean (default), or one by the sum"},
      {"object-shape", "RxC", "Size of headerless objects"}};
  return {.name = "match",
          .summary = "Find objects in a large picture",
          .operands = {{"picture", "PICTURE", "The raster to search"},
                       {"objects", "OBJECT",
                        "The rasters to find; @FILE stands for those that it lists", false, true}},
          .options = with_run_options({"output", "FILE", "An HDF5 result, for the hits and maps"},
                                      with_stop_options(with_raster_options(own))),
          .examples = match_examples,
          .run = start_match};
}

}  // namespace halocorr::cli
