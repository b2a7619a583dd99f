halocorr_library(commands
  SOURCES coherence.cpp coherence_layout.cpp coherence_quicklook.cpp info.cpp report.cpp run.cpp
          doctor.cpp resumable_result.cpp simulate_scene.cpp slc_inputs.cpp correlate/layout.cpp
          correlate/blocks.cpp correlate/correlate.cpp correlate/file_input.cpp correlate/legacy.cpp
          correlate/live_input.cpp correlate/moment_sums.cpp correlate/quicklook.cpp
          correlate/result.cpp correlate/series_sums.cpp correlate/work.cpp simulate_record.cpp
          export.cpp export_plan.cpp pair_run.cpp pair_work.cpp stack.cpp stack_pairs.cpp
  PUBLIC halocorr::kernels halocorr::decomposition halocorr::io
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
set_source_files_properties(run.cpp PROPERTIES
                            COMPILE_DEFINITIONS HALOCORR_VERSION="${PROJECT_VERSION}")

halocorr_program(halocorr
  SOURCES cli/arguments.cpp cli/coherence_command.cpp cli/command_line.cpp cli/common_options.cpp
          cli/config_file.cpp cli/console.cpp cli/info_command.cpp cli/main.cpp
          cli/simulate_command.cpp cli/doctor_command.cpp
          cli/correlate_command.cpp cli/simulate_record_command.cpp
          cli/coherence_options.cpp cli/export_command.cpp cli/stack_command.cpp
  LIBRARIES halocorr::commands CLI11::CLI11 fmt::fmt)
target_include_directories(halocorr SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
