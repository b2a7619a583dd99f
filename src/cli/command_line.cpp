#include "src/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "runtime/text.hpp"
#include "src/cli/config_file.hpp"
#include "src/run.hpp"

namespace halocorr::cli {
namespace {

constexpr const char* overview_examples = R"(
Examples:
  halocorr simulate scene -o scene --seed 1
  halocorr coherence scene/reference.npy scene/secondary.npy -o coherence.h5
  halocorr info coherence.h5

'halocorr COMMAND --help' describes a command. Each runs the same way alone, under
'mpirun --bind-to none -n N' and under srun. Sizes are ROWSxCOLS (azimuth x range).

Exit status: 0 done, 2 bad usage or input, 1 failure while running, 75 stopped and resumable.)";

std::string version_text() {
  const std::string cuda = gpu::toolkit_version();
  return fmt::format("halocorr {} ({})\n", version(), cuda.empty() ? "CPU only" : "CUDA " + cuda);
}

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "From SAR images to maps of ground motion, and other work on large arrays, on GPU clusters.\n"
      "Usage: halocorr COMMAND [OPTIONS]\n"
      "       halocorr --help | --version\n";
  std::string group;
  for (const Command& command : commands) {
    if (std::exchange(group, command.group) != command.group) text += "\n" + group + ":\n";
    text += fmt::format("  {:<17} {}\n", command.name, command.summary);
  }
  return text + overview_examples + "\n";
}

bool asks_for_help(const std::string& word) {
  return word == "--help" || word == "-h" || word == "help";
}

/// Takes a command's name off the front of `words`. Returns null where the help is wanted instead.
const Command* take_command(const std::vector<Command>& commands, std::vector<std::string>& words) {
  std::string names;
  for (const Command& command : commands) {
    const auto parts = split(command.name, ' ');
    if (words.size() >= parts.size() && std::equal(parts.begin(), parts.end(), words.begin())) {
      words.erase(words.begin(), words.begin() + std::ssize(parts));
      return &command;
    }
    names.append(names.empty() ? "" : ", ").append(command.name);
  }
  if (std::ranges::any_of(words, asks_for_help)) return nullptr;
  throw InputError(fmt::format("{}. Start with one of: {}. See halocorr --help.",
                               words.empty()
                                   ? "no command was given"
                                   : fmt::format("'{}' is not a command", printable(words[0])),
                               names));
}

std::string spelling(const Option& option) {
  return option.name == "output" ? "-o,--output" : "--" + option.name;
}

void declare(CLI::App& app, const Command& command, Arguments& arguments) {
  const auto add_value = [&](const Option& option, const std::string& name) {
    const auto store = [&arguments, &option](const std::string& value) {
      arguments.set(option.name, value);
    };
    const auto store_all = [&arguments, &option](const CLI::results_t& values) {
      std::string joined;
      for (const std::string& value : values)
        joined.append(value).push_back(Arguments::between_values);
      arguments.set(option.name, joined);
      return true;
    };
    if (option.repeated) {
      CLI::Option* const added =
          app.add_option(name, store_all, option.help)->type_name(option.value)->take_all();
      return added->get_positional() || option.takes_several
                 ? added->expected(1, -1)->allow_extra_args()
                 : added;
    }
    return app.add_option_function<std::string>(name, store, option.help)->type_name(option.value);
  };
  for (const Option& operand : command.operands) add_value(operand, operand.value)->type_name("");
  for (const Option& option : command.options) {
    if (!option.value.empty()) {
      CLI::Option* const added = add_value(option, spelling(option));
      if (!option.repeated) added->take_last();
      continue;
    }
    const auto store = [&arguments, &option](std::int64_t count) {
      arguments.set(option.name, count > 0 ? "true" : "false");
    };
    app.add_flag_function(spelling(option), store, option.help)->take_last();
  }
  app.footer(command.examples);
  app.allow_extras();
  app.get_formatter()->column_width(27);
}

/// Whether the first name in `word` is that of an input, which `words` give as NAME=FILE.
bool starts_with_an_input(std::string_view word, const std::vector<std::string>& words) {
  word.remove_prefix(std::min(word.find_first_not_of('-'), word.size()));
  const std::string start = std::string(word.substr(0, word.find_first_of(" +-*/<>=!"))) + "=";
  return std::ranges::any_of(words,
                             [&](const std::string& other) { return other.starts_with(start); });
}

/// For a word that names no option: `-h`, `-oFILE`, or a misspelt `--name`.
bool looks_like_an_option(std::string_view word, bool is_first) {
  const std::string_view name = word.substr(0, word.find('='));
  return word == "-h" || (word.starts_with("-o") && !is_first) ||
         (name.starts_with("--") &&
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string_view::npos);
}

/// CLI11 would take an expression such as `-a` for an option, but not with a space before it.
void shield_expression(const Command& command, std::vector<std::string>& words) {
  if (command.operands.empty() || command.operands[0].name != "expression") return;
  for (std::size_t i = 0; i < words.size() && words[i].starts_with('-'); ++i) {
    std::string& word = words[i];
    const std::string name = word == "-o" ? "--output" : word.substr(0, word.find('='));
    const auto option = std::ranges::find_if(
        command.options, [&](const Option& each) { return name == "--" + each.name; });
    if (option != command.options.end()) {
      if (!option->value.empty() && word.find('=') == std::string::npos) ++i;
    } else if (starts_with_an_input(word, words) || !looks_like_an_option(word, i == 0)) {
      word.insert(0, 1, ' ');
      return;
    }
  }
}

/// Of options that keep one value, and were given several.
std::vector<std::string> lost_values(const CLI::App& app, const Command& command) {
  std::vector<std::string> warnings;
  for (const Option& option : command.options) {
    const CLI::results_t& values = app.get_option("--" + option.name)->results();
    if (option.repeated || values.empty()) continue;
    const auto lost =
        std::ranges::find_if(values, [&](const auto& value) { return value != values.back(); });
    if (lost == values.end()) continue;
    warnings.push_back(fmt::format("{} is given more than once, so '{}' is used and '{}' is not.",
                                   split(spelling(option), ',')[0], printable(values.back()),
                                   printable(*lost)));
  }
  return warnings;
}

/// What is required may come from the config file, so CLI11 cannot check it.
void check_complete(const Command& command, const Arguments& arguments) {
  const auto require = [&](const Option& option, const std::string& shown) {
    const std::string given = arguments.text(option.name).value_or("absent");
    if (given.empty() || given.starts_with(Arguments::between_values) ||
        given.find(std::string(2, Arguments::between_values)) != std::string::npos) {
      const auto place = arguments.place_of(option.name);
      throw InputError(fmt::format("{}{} is empty. Give it a value, or leave it out.",
                                   place ? *place + ": " : "", shown));
    }
    if (!option.required || arguments.has(option.name)) return;
    throw InputError(
        fmt::format("{} needs {}. See halocorr {} --help.", command.name, shown, command.name));
  };
  for (const Option& operand : command.operands) require(operand, operand.value);
  for (const Option& option : command.options) {
    require(option, std::string(split(spelling(option), ',')[0]) + " " + option.value);
  }
}

}  // namespace

Invocation parse_command_line(const std::vector<Command>& commands,
                              std::vector<std::string> words) {
  if (!words.empty() && words[0] == "--version") return {.text = version_text()};
  const Command* const command = take_command(commands, words);
  if (command == nullptr) return {.text = overview(commands)};

  Invocation invocation{command};
  CLI::App app(command->summary, "halocorr " + command->name);
  declare(app, *command, invocation.arguments);
  shield_expression(*command, words);
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}. See halocorr {} --help.", error.what(), command->name));
  }
  for (const std::string& extra : app.remaining()) {
    if (extra == "--") continue;
    throw InputError(fmt::format("{} does not take '{}'. See halocorr {} --help.", command->name,
                                 printable(extra), command->name));
  }
  invocation.warnings = lost_values(app, *command);
  if (const auto config = invocation.arguments.text("config")) {
    std::ranges::copy(apply_config_file(*config, *command, commands, invocation.arguments),
                      std::back_inserter(invocation.warnings));
  }
  check_complete(*command, invocation.arguments);
  return invocation;
}

std::string quote_command_line(const std::vector<std::string>& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("%+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::string line = "halocorr";
  for (const std::string& word : words) {
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      line.append(" ").append(word);
      continue;
    }
    line += " '";
    for (const char c : word) line += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
    line += '\'';
  }
  return line;
}

}  // namespace halocorr::cli
