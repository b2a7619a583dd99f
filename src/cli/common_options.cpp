#include "src/cli/common_options.hpp"

#include <fmt/core.h>

#include "runtime/text.hpp"

namespace halocorr::cli {
namespace {

std::optional<Device> parse_device(const std::string& text) {
  const std::string name = lower_case(trim(text));
  for (const Device device : {Device::cpu, Device::gpu}) {
    if (name == name_of(device)) return device;
  }
  if (name != "auto") refuse_value("--device", text, "auto, gpu or cpu");
  return std::nullopt;
}

/// The option's item for each input: its only one, or one each.
std::vector<std::string> items_for_inputs(const Arguments& arguments, const std::string& name,
                                          std::size_t inputs) {
  std::vector<std::string> items = arguments.list(name);
  if (items.size() == 1) items.resize(inputs, std::string(items[0]));
  if (items.empty() || items.size() == inputs) return items;
  throw InputError(fmt::format("--{} lists {} values for {} input{}. Give one, or one for each.",
                               name, items.size(), inputs, inputs == 1 ? "" : "s"));
}

std::string counted(int count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Options with_run_options(const Option& output, const Options& own) {
  Options options{output};
  options.insert(options.end(), own.begin(), own.end());
  options.insert(
      options.end(),
      {{"overwrite", "", "Replace an existing output (never an input)"},
       {"device", "auto|gpu|cpu", "Default auto: the GPU if every rank has one"},
       {"threads", "N", "Threads for each rank (default: its share of the cores)"},
       {"memory", "SIZE", "Cap on a rank's buffers, on host and GPU each (default 2GiB)"},
       {"report", "FILE", "Write timings and traffic as JSON"},
       {"config", "FILE", "Read options from a TOML file; the command line wins"},
       {"quiet", "", "Print no progress or summary"}});
  return options;
}

RunOptions read_run_options(const Session& session) {
  const Arguments& arguments = session.arguments;
  RunOptions options{
      .output = arguments.text("output").value_or(""),
      .overwrite = arguments.flag("overwrite"),
      .resources = {.device = parse_device(arguments.text("device").value_or("auto")),
                    .threads = arguments.count("threads")},
      .report = arguments.text("report").value_or(""),
      .command_line = session.command_line,
      .clock = session.clock};
  if (const auto memory = arguments.text("memory"))
    options.resources.memory = parse_bytes("--memory", *memory);
  if (const auto config = arguments.text("config")) options.protected_files = {*config};
  return options;
}

Options with_headerless_options(Options own) {
  own.insert(own.end(),
             {{"shape", "RxC", "Size of headerless inputs"},
              {"dtype", "T[,T]", "Their type: complex64, cint16, float32, ..."},
              {"byte-order", "ORDER[,ORDER]", "Their byte order: little (default) or big"},
              {"offset", "BYTES[,BYTES]", "Bytes before their samples (default 0)"}});
  return own;
}

std::vector<HeaderlessLayout> read_headerless_layouts(const Arguments& arguments,
                                                      std::size_t inputs) {
  const auto types = items_for_inputs(arguments, "dtype", inputs);
  const auto orders = items_for_inputs(arguments, "byte-order", inputs);
  const auto offsets = items_for_inputs(arguments, "offset", inputs);
  std::vector<HeaderlessLayout> layouts(inputs, {.shape = arguments.shape("shape")});
  for (std::size_t i = 0; i < types.size(); ++i) layouts[i].type = parse_sample_type(types[i]);
  for (std::size_t i = 0; i < orders.size(); ++i) {
    if (orders[i] != "big" && orders[i] != "little")
      refuse_value("--byte-order", orders[i], "little or big");
    layouts[i].big_endian = orders[i] == "big";
  }
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const auto offset = parse_count(offsets[i]);
    if (!offset) refuse_value("--offset", offsets[i], "a number of bytes");
    layouts[i].offset = *offset;
  }
  return layouts;
}

SampleType parse_sample_type(const std::string& name) {
  const auto type = find_sample_type(trim(name));
  if (!type) refuse_value("--dtype", name, "one of " + sample_type_names());
  return *type;
}

void summarise(const Session& session, const RunSummary& summary) {
  session.console.note(
      fmt::format("wrote {} in {:.2f} s on the {} ({}, {} each): {} {}, {} read, {} written.",
                  session.arguments.text("output").value_or(""), summary.wall_seconds,
                  summary.device == Device::gpu ? "GPU" : "CPU", counted(summary.ranks, "rank"),
                  counted(summary.threads, "thread"), summary.work_computed, session.console.noun(),
                  format_bytes(summary.bytes_read), format_bytes(summary.bytes_written)));
}

}  // namespace halocorr::cli
