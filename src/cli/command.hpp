#pragma once

#include <string>
#include <vector>

#include "runtime/communicator.hpp"
#include "runtime/stopwatch.hpp"
#include "src/cli/arguments.hpp"
#include "src/cli/console.hpp"

namespace halocorr::cli {

struct Option {
  std::string name;   ///< Without dashes. Also its key in a config file.
  std::string value;  ///< How its value is shown in the help. A flag has none.
  std::string help;
  bool required = false;
  bool repeated = false;       ///< It keeps all its values, and not only the last.
  bool takes_several = false;  ///< A repeated option that takes all words up to the next option.
};

using Options = std::vector<Option>;

/// What a command runs with.
struct Session {
  Communicator& ranks;
  Console& console;
  Arguments arguments;
  std::string command_line;
  Stopwatch clock;
};

/// To add a command, describe it in a file of its own and list it in main.cpp.
struct Command {
  std::string name;  ///< Two words for a member of a family, such as "simulate scene".
  std::string summary;
  Options operands;
  Options options;
  std::string examples;
  void (*run)(const Session& session);
  std::string group = "Commands";  ///< Its heading in the program's help.
};

Command calc_command();
Command coherence_command();
Command correlate_command();
Command deconvolve_command();
Command displacement_command();
Command doctor_command();
Command export_command();
Command filter_command();
Command info_command();
Command link_command();
Command match_command();
Command mosaic_command();
Command simulate_cube_command();
Command simulate_picture_command();
Command simulate_record_command();
Command simulate_scene_command();
Command simulate_stack_command();
Command stack_command();
Command stats_command();
Command timeseries_command();
Command unwrap_command();

}  // namespace halocorr::cli
