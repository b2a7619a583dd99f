halocorr_library(commands
  SOURCES calc/calc.cpp calc/functions.cpp calc/inputs.cpp calc/layout.cpp calc/parser.cpp
          calc/pass_work.cpp calc/reducing.cpp calc/scalars.cpp calc/scanner.cpp calc/stats.cpp
          calc/stats_text.cpp correlate/blocks.cpp
          correlate/checks.cpp correlate/correlate.cpp
          correlate/file_input.cpp correlate/layout.cpp correlate/legacy.cpp
          correlate/live_input.cpp correlate/quicklook.cpp correlate/record_input.cpp
          correlate/reference_file.cpp correlate/repetition.cpp correlate/result.cpp correlate/work.cpp
          deconvolve/cube_input.cpp deconvolve/deconvolve.cpp deconvolve/layout.cpp
          deconvolve/mask.cpp deconvolve/quicklook.cpp deconvolve/work.cpp export/export.cpp
          export/geocoding.cpp export/labels.cpp export/mintpy.cpp export/plan.cpp export/points.cpp
          export/work.cpp inspect/doctor.cpp inspect/info.cpp match/cases.cpp match/hit_spool.cpp
          match/hit_store.cpp match/inputs.cpp match/layout.cpp match/match.cpp
          match/picture_work.cpp match/quicklook.cpp run/cell_grid.cpp run/copy_work.cpp
          run/gathered_rows.cpp run/job.cpp run/options.cpp run/output_form.cpp run/raster_set.cpp
          run/raster_work.cpp run/report.cpp run/stage_runner.cpp run/staged_output.cpp
          run/void_planes.cpp sar/burst_names.cpp sar/coherence/coherence.cpp
          sar/coherence/layout.cpp sar/coherence/pair_run.cpp sar/coherence/pair_work.cpp
          sar/coherence/quicklook.cpp sar/coherence/stack.cpp sar/common_area.cpp sar/companions.cpp
          sar/coregistration.cpp sar/dated_stack.cpp sar/displacement.cpp sar/earlier_result.cpp
          sar/extended_result.cpp sar/filter/filter.cpp sar/frame.cpp sar/interferograms.cpp
          sar/link/layout.cpp sar/link/link.cpp sar/link/quicklook.cpp sar/link/setup.cpp
          sar/link/state.cpp sar/link/work.cpp sar/mosaic/mosaic.cpp sar/mosaic/parts.cpp
          sar/mosaic/work.cpp sar/slc_inputs.cpp sar/stack_dates.cpp sar/stack_layout.cpp
          sar/stack_pairs.cpp sar/timeseries/inputs.cpp sar/timeseries/layout.cpp
          sar/timeseries/quicklook.cpp sar/timeseries/reference.cpp sar/timeseries/timeseries.cpp
          sar/unwrap/known_planes.cpp sar/unwrap/quicklook.cpp sar/unwrap/unwrap.cpp
          sar/unwrap/work.cpp simulate/cube.cpp simulate/folder.cpp simulate/picture.cpp
          simulate/record.cpp simulate/scene.cpp simulate/stack.cpp
  PUBLIC halocorr::in_memory halocorr::decomposition halocorr::io
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(halocorr_commands PRIVATE HALOCORR_VERSION="${PROJECT_VERSION}")
halocorr_optimise_lightly(halocorr_commands)

# The command line is a library of its own so that the example in docs/architecture.md can use it.
add_library(halocorr_cli STATIC
  cli/arguments.cpp cli/calc_command.cpp cli/chain_options.cpp cli/coherence_command.cpp
  cli/coherence_options.cpp cli/command_line.cpp cli/common_options.cpp cli/config_file.cpp
  cli/console.cpp cli/correlate_command.cpp cli/deconvolve_command.cpp cli/displacement_command.cpp
  cli/doctor_command.cpp cli/export_command.cpp cli/filter_command.cpp cli/info_command.cpp
  cli/link_command.cpp cli/match_command.cpp cli/mosaic_command.cpp cli/program.cpp
  cli/record_options.cpp cli/simulate_cube_command.cpp cli/simulate_picture_command.cpp
  cli/simulate_record_command.cpp cli/simulate_scene_command.cpp cli/simulate_stack_command.cpp
  cli/stack_command.cpp cli/stack_options.cpp cli/stats_command.cpp cli/timeseries_command.cpp
  cli/unwrap_command.cpp)
target_link_libraries(halocorr_cli PUBLIC halocorr::commands PRIVATE CLI11::CLI11 fmt::fmt)
target_include_directories(halocorr_cli SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
halocorr_configure(halocorr_cli)
halocorr_join_sources(halocorr_cli)
halocorr_optimise_lightly(halocorr_cli)

halocorr_program(halocorr SOURCES cli/main.cpp LIBRARIES halocorr_cli)
