#include "src/correlate/repetition.hpp"

#include "runtime/compose.hpp"
#include "src/correlate/remarks.hpp"

namespace halocorr {

void fit_pulses(Communicator& ranks, RecordInput& input, CorrelateRequest& request,
                Observer& observer) {
  const RecordInput::Facts facts = input.facts();
  const char* const option = request.fit_period ? "period" : "first-pulse";
  if (facts.live) {
    throw InputError(compose(
        "`{}` auto follows the repetition line through the whole record, so it needs a file. Fit a "
        "recorded run, and give the number.",
        option));
  }
  CorrelationParameters& parameters = request.parameters;
  std::vector<RepetitionLine> lines;
  if (ranks.is_root()) {
    const auto read = [&](Range samples) { return read_pairs(input, samples); };
    if (const auto line = find_repetition_line({input.length(), parameters.captures, read}))
      lines.push_back(*line);
  }
  lines = ranks.broadcast_values(lines);
  if (lines.empty()) {
    throw InputError(
        compose("`{}` auto finds no clear repetition line with a period of 2 to {} samples at the "
                "start of {}. Give the number.",
                option, max_period + 1, facts.name));
  }
  const RepetitionLine& line = lines[0];
  if (request.fit_period) {
    parameters.set_period(usable_period(line, parameters));
    observer.note(fmt::format("the repetition line gives a period of {}.",
                              describe_period(line.period(), parameters)));
  }
  if (request.fit_first_pulse) {
    parameters.centre_pulses_on(line.crest);
    observer.note(fmt::format("the first pulse starts at sample {:.3f}.", parameters.first_pulse));
  }
  warn_of_straying(line, warnings_to(observer));
}

void PeriodWatch::see(const RecordTile& tile, const PairReader& read) {
  if (search_.valid() && search_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    judge();
  if (tile.units.begin == 0 && !has_searched_) next_ = tile.own.begin;
  if (next_ != tile.own.begin) return;
  const Index count = std::min(tile.own.size(), ProbedRecord::head_samples - std::ssize(head_));
  std::ranges::copy(read(tile.own.piece(0, count)), std::back_inserter(head_));
  next_ = tile.own.end;
  if (std::ssize(head_) == ProbedRecord::head_samples) start_search();
}

void PeriodWatch::start_search() {
  next_.reset();
  has_searched_ = true;
  const auto search = [captures = parameters_.captures](const std::vector<SamplePair>& head) {
    const auto read = [&](Range samples) {
      return std::vector(head.begin() + samples.begin, head.begin() + samples.end);
    };
    return find_repetition_line({std::ssize(head), captures, read});
  };
  search_ = std::async(std::launch::async, search, std::exchange(head_, {}));
}

void PeriodWatch::judge() {
  if (!has_searched_) start_search();
  const auto line = search_.valid() ? search_.get() : std::nullopt;
  if (line) warn_of_other_period(parameters_, *line, warnings_to(observer_));
}

}  // namespace halocorr
