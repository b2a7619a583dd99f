#include "runtime/option_values.hpp"
#include "runtime/text.hpp"
#include "src/cli/coherence_options.hpp"
#include "src/cli/stack_options.hpp"
#include "src/stack.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* stack_examples =
    R"(Dates come from --dates, a file's metadata, its name, or the nearest dated folder above it.
Inputs are sorted by date, and indices count from 0 in that order.

Examples:
  halocorr stack cslc/*.h5 -o stack.nc --pairs sequential:3 --looks 3x6
  halocorr stack @slcs.txt -o stack.h5 --pairs pairs.txt --layers coherence,interferogram
  halocorr stack rslc/*.rslc -o stack.h5 --pairs reference:20180813 --max-days 120)";

void start_stack(const Session& session) {
  const Arguments& arguments = session.arguments;
  RunOptions options = read_run_options(session);
  auto [images, dates] = read_stack(arguments, options.protected_files);
  StackRequest request{.dates = std::move(dates),
                       .max_days = arguments.number("max-days"),
                       .options = read_coherence_options(
                           arguments, images.empty() ? RasterSource{} : images[0].image)};
  request.images = std::move(images);
  request.pairs = read_pair_rule(arguments).value_or(request.pairs);
  request.extend = arguments.text("extend").value_or("");
  if (const auto text = arguments.text("event")) {
    request.event = parse_date(trim(*text));
    if (!request.event) refuse_value("event", *text, "a date, such as 20180813 or 2018-08-13");
  }
  summarise(session, run_stack(session.ranks, request, options, session.console));
}

}  // namespace

Command stack_command() {
  const Options own{
      {"pairs", "RULE", "sequential:N (default 1), reference:K, all, or a file of pairs"},
      {"max-days", "D", "Drop pairs that span more days"},
      dates_option(),
      {"layers", "LIST", "From coherence (default), interferogram, amplitude, dispersion"},
      flatten_option(),
      {"event", "DATE", "Add layers of how far the coherence drops across this date"},
      extend_option("this result")};
  return {.name = "stack",
          .summary = "The same for many pairs of a coregistered stack, reading each image once",
          .operands = {stack_operand()},
          .options = with_coherence_options(own),
          .examples = stack_examples,
          .run = start_stack};
}

}  // namespace halocorr::cli
