#include "src/cli/program.hpp"

int main(int argc, char** argv) {
  using namespace halocorr::cli;
  std::vector<Command> commands;
  const auto add = [&](const char* group, std::initializer_list<Command> members) {
    for (const Command& member : members) commands.emplace_back(member).group = group;
  };
  add("For InSAR",
      {coherence_command(), stack_command(), link_command(), mosaic_command(), filter_command(),
       unwrap_command(), timeseries_command(), displacement_command()});
  add("For laboratories with digitizers", {correlate_command()});
  add("For images and spectral cubes",
      {match_command(), stats_command(), calc_command(), deconvolve_command()});
  add("For everyone", {export_command(), info_command(), doctor_command()});
  add("For trying it out, on inputs with known truth",
      {simulate_scene_command(), simulate_stack_command(), simulate_record_command(),
       simulate_picture_command(), simulate_cube_command()});
  return static_cast<int>(run_program(commands, {argv + 1, argv + argc}));
}
