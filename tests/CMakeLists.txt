find_package(GTest REQUIRED)

halocorr_program(unit_tests
  SOURCES decomposition/node_test.cpp decomposition/partition_test.cpp
          decomposition/tile_plan_test.cpp io/block_reader_test.cpp io/chunk_index_test.cpp
          io/headers_test.cpp io/npy_test.cpp io/stack_lists_test.cpp io/write_back_test.cpp
          kernels/coherence_harness.cpp kernels/coherence_property_test.cpp
          kernels/coherence_reference.cpp kernels/coherence_test.cpp kernels/correlation_test.cpp
          kernels/fft_test.cpp kernels/image_plane_test.cpp kernels/image_reduction_test.cpp
          kernels/image_test.cpp kernels/interferogram_test.cpp kernels/linking_test.cpp
          kernels/match_test.cpp
          runtime/error_test.cpp runtime/exact_test.cpp runtime/text_test.cpp
          runtime/thread_pool_test.cpp src/calc_parser_test.cpp src/moment_sums_test.cpp
          src/record_input_test.cpp
  LIBRARIES halocorr::commands halocorr::FFTW fmt::fmt hdf5::hdf5 GTest::gtest_main)

halocorr_program(parallel_tests
  SOURCES decomposition/pipeline_test.cpp io/result_file_test.cpp runtime/communicator_test.cpp
          decomposition/reduction_test.cpp support/parallel_main.cpp
  LIBRARIES halocorr::decomposition halocorr::io GTest::gtest)

# The linker takes the stand-in's functions in place of those of the runtime library.
halocorr_program(stand_in_tests
  SOURCES decomposition/pipeline_test.cpp support/gpu_stand_in.cpp support/parallel_main.cpp
  LIBRARIES halocorr::decomposition halocorr::io GTest::gtest)

# The worked example of docs/architecture.md. Its one source serves the CPU and the GPU.
halocorr_program(smooth_example SOURCES example/smooth.cpp LIBRARIES halocorr_cli)
if(HALOCORR_HAS_CUDA)
  set_source_files_properties(example/smooth.cpp PROPERTIES LANGUAGE CUDA)
endif()

foreach(program unit_tests parallel_tests stand_in_tests)
  halocorr_join_sources(${program})
  halocorr_optimise_lightly(${program})
endforeach()

foreach(suite unit parallel program)
  add_test(NAME ${suite} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-built.sh
                                 ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${suite})
endforeach()
