#include "src/correlate/remarks.hpp"

#include <cmath>

#include "runtime/compose.hpp"
#include "src/correlate/statistics.hpp"

namespace halocorr {
namespace {

std::string describe_squeezing(const Arrays& totals) {
  const std::vector<double>& db = totals.at("squeezing/db");
  const std::vector<double>& error = totals.at("squeezing/db_stderr");
  return fmt::format("A - B at {:.3f} +- {:.3f} dB, A + B at {:.3f} +- {:.3f} dB", db[1], error[1],
                     db[0], error[0]);
}

/// Rounded down, so that 100% means all.
double percent_of(Index part, Index whole) {
  return std::floor(1000 * static_cast<double>(part) / static_cast<double>(whole)) / 10;
}

std::string describe_kept(const CorrelationParameters& parameters, Tally tally) {
  const Index size = parameters.cuts.block_segments;
  return fmt::format("kept {} of {} blocks, which is {:.1f}% of the segments.",
                     ceil_div(tally.kept.segments(), size), ceil_div(tally.all.segments(), size),
                     percent_of(tally.kept.segments(), tally.all.segments()));
}

}  // namespace

std::string describe_period(double period, const CorrelationParameters& parameters) {
  const std::string rate =
      parameters.rate() != 1 ? fmt::format(" ({:.10g} Hz)", parameters.rate() / period) : "";
  return fmt::format("{:.12g} samples{}", period, rate);
}

double usable_period(const RepetitionLine& line, const CorrelationParameters& parameters) {
  if (line.period() < max_period + 1) return line.period();
  throw InputError(
      compose("`period` auto finds pulses every {}, but a period must be below {}. Decimate the "
              "record first.",
              describe_period(line.period(), parameters), max_period + 1));
}

void warn_of_straying(const RepetitionLine& line, const Warn& warn) {
  if (line.wander <= 2 * line.tolerated_slip) return;
  warn(
      compose("the pulses stray by {:.2f} periods from a steady train, so no one period fits the "
              "whole record. Lock the digitizer to the laser, or correlate it in shorter parts.",
              line.wander));
}

void warn_of_other_period(const CorrelationParameters& parameters, const RepetitionLine& line,
                          const Warn& warn) {
  if (line.agrees_with(parameters.period())) return;
  warn(compose(
      "`period` {} disagrees with a clear line at a period of {}. If that is the laser, its pulses "
      "do not cancel, and will pass for correlation. Give `period` auto, or the exact value.",
      parameters.period(), describe_period(line.period(), parameters)));
}

void warn_of_result(const CorrelationParameters& parameters, Tally tally, const Arrays& totals,
                    const Calibration* calibration, const Warn& warn) {
  for (const int channel : {0, 1}) {
    if (!tally.all.is_dead(channel)) continue;
    warn(compose(
        "channel {} is dead: it never changes from one period to the next, so its moments are 0 "
        "and what is divided by them is NaN. Check `pick` and the cable.",
        channel == 0 ? 'A' : 'B'));
  }
  if (parameters.reject_clipped && tally.kept.segments() == 0) {
    warn(compose(
        "{} Every block has more clipped samples than `reject-clipped` allows, so the totals "
        "are NaN. Check `clip-levels`, or give a smaller `block-segments`.",
        describe_kept(parameters, tally)));
  }
  if (calibration == nullptr || totals.empty()) return;
  calibration->warn_of_other_shape(totals, tally.kept.segments(), warn);
  if (std::ranges::min(totals.at("squeezing/ratio")) <= 0) {
    warn(
        compose("this run has no more noise than `dark`, so its level in dB is NaN. Are the gains "
                "the same?"));
  }
  if (tally.kept.segments() < 2 * parameters.cuts.block_segments) {
    warn(
        compose("this run has fewer than two full blocks, so the errors of /squeezing are NaN. "
                "Give a smaller `block-segments`."));
  }
}

void note_result(const CorrelationParameters& parameters, Tally tally, const Arrays& totals,
                 Observer& observer) {
  if (tally.all.clipped() > 0) {
    observer.note(compose("{} samples are at full scale; /blocks/clipped says where.{}",
                          tally.all.clipped(),
                          parameters.reject_clipped
                              ? ""
                              : compose(" `reject-clipped` leaves their blocks out.").marked()));
  }
  if (parameters.reject_clipped && tally.kept.segments() > 0)
    observer.note(describe_kept(parameters, tally));
  if (totals.contains("squeezing/db"))
    observer.note(fmt::format("against shot noise: {}.", describe_squeezing(totals)));
}

std::string running_figures(const CorrelationParameters& parameters, Index blocks, Tally tally,
                            const Arrays& totals) {
  const Index period = parameters.cuts.period;
  std::string line = fmt::format("{} blocks so far: trace of cross {:.6g}", blocks,
                                 trace_of(totals.at("cross"), period));
  if (parameters.g2)
    line += fmt::format(", mean g2 on the diagonal {:.4f}",
                        trace_of(totals.at("g2"), period) / static_cast<double>(period));
  if (totals.contains("squeezing/db")) line += ", " + describe_squeezing(totals);
  line += fmt::format(", {} samples clipped", tally.all.clipped());
  if (parameters.reject_clipped)
    line += fmt::format(", {:.1f}% kept",
                        percent_of(tally.kept.segments(), blocks * parameters.cuts.block_segments));
  return line + ".";
}

}  // namespace halocorr
