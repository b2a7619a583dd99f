halocorr_library(decomposition
  SOURCES checkpoints.cpp node.cpp partition.cpp pipeline.cpp placement.cpp reduction.cpp relay.cpp
          slot.cpp stop_signals.cpp tile_plan.cpp
  PUBLIC halocorr::communicator
  PRIVATE fmt::fmt)

if(HALOCORR_HAS_CUDA AND NCCL_INCLUDE_DIR)
  target_sources(halocorr_decomposition PRIVATE nccl.cpp)
  target_include_directories(halocorr_decomposition SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(halocorr_decomposition PRIVATE CUDA::cudart_static)
  set_source_files_properties(nccl.cpp PROPERTIES COMPILE_DEFINITIONS
                              HALOCORR_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(halocorr_decomposition PRIVATE nccl_absent.cpp)
endif()
