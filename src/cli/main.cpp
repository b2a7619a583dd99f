#include "src/cli/program.hpp"

int main(int argc, char** argv) {
  using namespace halocorr::cli;
  const std::vector commands{coherence_command(),
                             stack_command(),
                             link_command(),
                             mosaic_command(),
                             filter_command(),
                             unwrap_command(),
                             timeseries_command(),
                             displacement_command(),
                             correlate_command(),
                             match_command(),
                             stats_command(),
                             calc_command(),
                             deconvolve_command(),
                             export_command(),
                             info_command(),
                             doctor_command(),
                             simulate_scene_command(),
                             simulate_stack_command(),
                             simulate_record_command(),
                             simulate_picture_command(),
                             simulate_cube_command()};
  return static_cast<int>(run_program(commands, {argv + 1, argv + argc}));
}
