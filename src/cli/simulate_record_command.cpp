#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/record_options.hpp"
#include "src/correlate/parameters.hpp"
#include "src/simulate_record.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* simulate_record_examples =
    R"(Writes int16 A,B,A,B: as .npy if FILE is so named, and else headerless.

Examples:
  halocorr simulate record -o record.bin --seed 1 --correlation 0.3 --delay 5
  halocorr simulate record -o thermal.npy --light thermal --correlation 0 --samples 100000000
  halocorr simulate record -o twin.bin --light twin --period 8.21875 --files 12 --bursts 2)";

Light parse_light(const std::string& text) {
  const std::string name = lower_case(trim(text));
  constexpr std::array names{"coherent", "thermal", "shot", "twin", "dark"};
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) refuse_value("light", text, "coherent, thermal, shot, twin or dark");
  return static_cast<Light>(found - names.begin());
}

/// Refuses an option that the kind of light would ignore.
void check_suits_light(const Arguments& arguments, Light light) {
  const bool is_white = light == Light::coherent || light == Light::thermal;
  for (const auto& [name, applies] : {std::pair("correlation", is_white),
                                      {"delay", is_white},
                                      {"noise", !is_white},
                                      {"squeezing", light == Light::twin}}) {
    if (applies || !arguments.has(name)) continue;
    throw InputError(compose("`{}` does not go with `light` {}. Leave it out.", name,
                             arguments.text("light").value_or("coherent")));
  }
}

void read_pulses(const Arguments& arguments, RecordModel& model) {
  CorrelationParameters timing;
  timing.set_period(arguments.number("period").value_or(timing.period()));
  model.period = timing.cuts.period;
  model.period_fraction = timing.period_fraction;
  model.first_pulse = arguments.number("first-pulse").value_or(model.first_pulse);
  model.pulse_height = arguments.number("pulse-height");
  model.squeezing_db = arguments.number("squeezing").value_or(model.squeezing_db);
  model.electronic_noise = arguments.number("noise").value_or(model.electronic_noise);
  model.drift = arguments.number("drift").value_or(model.drift);
}

void read_digitizer(const Arguments& arguments, RecordModel& model) {
  model.captures = {arguments.count("capture-samples").value_or(0),
                    arguments.count("capture-skip").value_or(0)};
  model.planar = read_capture_layout(arguments) == CaptureLayout::planar;
  model.clip_levels = read_clip_levels(arguments).value_or(model.clip_levels);
  model.bursts = arguments.count("bursts").value_or(model.bursts);
  model.files = arguments.count("files").value_or(model.files);
  model.samples = arguments.count("samples").value_or(
      round_up(model.samples, std::max<Index>(1, model.captures.samples)));
}

void start_simulate_record(const Session& session) {
  const Arguments& arguments = session.arguments;
  RecordModel model{.light = parse_light(arguments.text("light").value_or("coherent"))};
  check_suits_light(arguments, model.light);
  read_pulses(arguments, model);
  read_digitizer(arguments, model);
  model.seed = arguments.count("seed").value_or(model.seed);
  model.correlation = arguments.number("correlation").value_or(model.correlation);
  model.amplitude = arguments.number("amplitude").value_or(model.amplitude);
  if (const auto delay = arguments.text("delay")) {
    const bool early = delay->starts_with('-');
    const auto count = parse_count(delay->substr(early ? 1 : 0));
    if (!count) refuse_value("delay", *delay, "a whole number of samples");
    model.delay = early ? -*count : *count;
  }
  session.console.count_in("samples");
  summarise(session,
            run_simulate_record(session.ranks, model, read_run_options(session), session.console));
}

}  // namespace

Command simulate_record_command() {
  const Options own{
      {"seed", "N", "Seed of the random numbers (default 0)"},
      {"samples", "N", "In each channel (default 4194304)"},
      {"correlation", "R", "Of the channels, -1 to 1 (default 0.5)"},
      {"delay", "N", "Samples by which B follows A (default 0)"},
      {"light", "KIND", "White noise: coherent (default) or thermal. Pulses: shot, twin or dark."},
      {"period", "P", "Samples from pulse to pulse, whole or not (default 8)"},
      {"amplitude", "COUNTS",
       "Root mean square of the noise, or of the pulses' heights (default 1000)"},
      {"first-pulse", "T", "Where the first pulse's window starts (default 0)"},
      {"pulse-height", "COUNTS", "The pulses' mean (default 8000 for shot and twin, else 0)"},
      {"squeezing", "DB", "Of the difference of twin beams (default -4.34)"},
      {"noise", "COUNTS", "Of the electronics, for shot, twin and dark (default 200)"},
      {"drift", "F", "The noise of the light grows by this fraction over the record"},
      {"capture-samples", "L", "Make triggered captures of L samples, each on its own baseline"},
      {"capture-skip", "H", "Each starts with a transient of H samples"},
      {"layout", "interleaved|planar", "Within a capture (default interleaved)"},
      {"clip-levels", "LO,HI", "Where the digitizer clips (default -32768,32767)"},
      {"bursts", "N", "Bursts of 100 samples that saturate both channels"},
      {"files", "N", "Cut the record into FILE_1 to FILE_N"}};
  return {.name = "simulate record",
          .summary = "Make a two-channel record with known correlation",
          .options = with_run_options({"output", "FILE", "The record (required)", true}, own),
          .examples = simulate_record_examples,
          .run = start_simulate_record};
}

}  // namespace halocorr::cli
