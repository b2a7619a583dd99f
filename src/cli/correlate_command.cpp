#include "runtime/option_values.hpp"
#include "runtime/text.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/record_options.hpp"
#include "src/correlate/correlate.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* correlate_examples =
    R"(A record is headerless (int16 A,B,A,B), .npy, HDF5, SigMF, WAV or RF64; or - or a FIFO for a live
stream, which ends at the end of input, at --time-limit, or on SIGINT, SIGTERM or SIGUSR1.

Examples:
  halocorr correlate run.bin -o run.h5 --g2 --quicklook run.png
  halocorr correlate board1.bin board2.bin -o out.h5 --channels 2 --pick 0,3 --period 12
  halocorr correlate run_*.bin --join -o out.h5 --period auto --reject-clipped 0 --shot shot.h5
  mpirun --bind-to none -n 4 halocorr correlate run.npy -o out.h5 --lags 100 --spectrum 4096
  digitizer | halocorr correlate - -o live.h5 --sample-rate 657.5e6 --legacy lab --checkpoint-every 5)";

/// The option's two items. With `one_will_do`, a single one stands for both.
template <typename Number>
std::optional<std::array<Number, 2>> two_numbers(const Arguments& arguments,
                                                 const std::string& name,
                                                 std::optional<Number> (*parse)(std::string_view),
                                                 bool one_will_do, const char* form) {
  const std::vector<std::string> items = arguments.list(name);
  if (items.empty()) return std::nullopt;
  const auto first = parse(items.front());
  const auto second = parse(items.back());
  if (!first || !second || items.size() > 2 || (items.size() == 1 && !one_will_do)) {
    refuse_value(name, arguments.text(name).value_or(""), form);
  }
  return std::array{*first, *second};
}

RecordChoice read_record(const Arguments& arguments) {
  RecordChoice record{
      .names = {arguments.text("record").value_or("")},
      .options = {.offset = arguments.count("offset"), .channels = arguments.count("channels")},
      .pick = two_numbers(arguments, "pick", parse_count, false, "two channels, such as 0,1"),
      .start = arguments.count("start").value_or(0),
      .samples = arguments.count("samples")};
  if (const auto second = arguments.text("record-b")) record.names.push_back(*second);
  std::ranges::move(arguments.all("more-records"), std::back_inserter(record.names));
  record.join = arguments.flag("join");
  record.options.capture_samples = arguments.count("capture-samples");
  record.options.layout = read_capture_layout(arguments);
  if (const auto type = arguments.text("dtype")) record.options.type = parse_sample_type(*type);
  return record;
}

bool is_auto(const Arguments& arguments, const std::string& name) {
  return lower_case(trim(arguments.text(name).value_or(""))) == "auto";
}

/// Absent if the option is, or if it is `auto`.
std::optional<double> number_unless_auto(const Arguments& arguments, const std::string& name) {
  const auto text = arguments.text(name);
  if (!text || is_auto(arguments, name)) return std::nullopt;
  if (!parse_number(*text))
    refuse_value(name, *text, "a number of samples, such as 8.21875, or auto");
  return parse_number(*text);
}

CorrelationParameters read_correlation(const Arguments& arguments) {
  const Segmentation usual;
  CorrelationParameters parameters{
      .cuts = {usual.period, arguments.count("block-segments").value_or(usual.block_segments)},
      .g2 = arguments.flag("g2"),
      .lags = arguments.count("lags"),
      .spectrum = arguments.count("spectrum"),
      .volts_per_count = two_numbers(arguments, "volts-per-count", parse_number, true,
                                     "a number, or one for each channel"),
      .sample_rate = arguments.number("sample-rate"),
      .first_pulse = number_unless_auto(arguments, "first-pulse").value_or(0),
      .captures = {.skip = arguments.count("capture-skip").value_or(0)},
      .clip_levels = read_clip_levels(arguments),
      .reject_clipped = arguments.count("reject-clipped")};
  if (const auto period = number_unless_auto(arguments, "period")) parameters.set_period(*period);
  return parameters;
}

void start_correlate(const Session& session) {
  const Arguments& arguments = session.arguments;
  const CorrelateRequest request{.record = read_record(arguments),
                                 .parameters = read_correlation(arguments),
                                 .legacy = arguments.text("legacy").value_or(""),
                                 .append = arguments.flag("append"),
                                 .quicklook = arguments.output("quicklook"),
                                 .fit_period = is_auto(arguments, "period"),
                                 .fit_first_pulse = is_auto(arguments, "first-pulse"),
                                 .shot = arguments.text("shot").value_or(""),
                                 .dark = arguments.text("dark").value_or("")};
  session.console.count_in("samples");
  summarise(session,
            run_correlate(session.ranks, request, read_run_options(session), session.console));
}

}  // namespace

Command correlate_command() {
  const Options own{
      {"period", "P|auto", "Samples from pulse to pulse, whole or not, 1 to below 65 (default 8)"},
      {"first-pulse", "T|auto", "The sample at which the first pulse starts (default 0)"},
      {"block-segments", "S", "Segments in a block (default 1048576)"},
      {"g2", "", "Also fourth moments and G2 (W up to 32)"},
      {"lags", "K", "Also covariances at lags -K to K, up to 4096"},
      {"spectrum", "NFFT", "Also Welch spectra and coherence"},
      {"shot", "S.h5", "Also the noise against this earlier result at the shot-noise level"},
      {"dark", "E.h5", "An earlier result without light, which is taken from both"},
      {"clip-levels", "LO,HI", "Samples at or beyond these are clipped (default: the type's ends)"},
      {"reject-clipped", "N", "Leave out blocks with more than N clipped samples"},
      {"sample-rate", "HZ", "For times and frequencies (default: the file's, or 1)"},
      {"volts-per-count", "V[,VB]", "Convert from counts"},
      {"join", "", "All the files are one record, in the natural order of their names"},
      {"capture-samples", "L", "The record is of triggered captures, each of L samples a channel"},
      {"capture-skip", "H", "Samples to pass over at the start of each capture"},
      {"layout", "interleaved|planar",
       "Within a capture: A,B,A,B (default), or all of A and then B"},
      {"dtype", "T", "Of headerless records: int16 (default), uint16, int8 or uint8"},
      {"offset", "BYTES", "Read as headerless, from here on"},
      {"channels", "N", "In each headerless file (default 2; required with two files)"},
      {"pick", "I,J", "The channels A and B, counted from 0 across both files"},
      {"start", "N", "Samples to pass over in each channel"},
      {"samples", "N", "Samples to use in each channel"},
      {"legacy", "DIR", "Also write cm.bin and analysis.txt there"},
      {"append", "", "Add to those two files if they exist"},
      {"quicklook", "FILE.png", "Draw the matrices, lags, spectra and drift"}};
  return {
      .name = "correlate",
      .summary = "Correlation matrices, G2, lags and spectra of a two-channel digitizer record",
      .operands = {{"record", "RECORD", "The record; @FILE joins the files that it lists", true},
                   {"record-b", "RECORD_B", "A second file, with more channels"},
                   {"more-records", "MORE", "With --join, further files", false, true}},
      .options = with_run_options({"output", "FILE", "The HDF5 result (required)", true},
                                  with_stop_options(own)),
      .examples = correlate_examples,
      .run = start_correlate};
}

}  // namespace halocorr::cli
