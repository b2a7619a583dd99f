halocorr_library(runtime
  SOURCES buffer.cpp error.cpp exact.cpp interruption.cpp option_values.cpp progress.cpp
          sample_type.cpp shared_library.cpp stream.cpp text.cpp thread_pool.cpp
  CUDA gpu_cuda.cu
  NO_CUDA gpu_absent.cpp
  PUBLIC Threads::Threads
  PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
# In an object file of its own, it can be replaced by the tests' stand-in for a GPU.
set_source_files_properties(gpu_absent.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(NOT HALOCORR_PROGRAM)
  return()
endif()

halocorr_library(communicator
  SOURCES communicator.cpp mpi_session.cpp
  PUBLIC halocorr::runtime MPI::MPI_C
  PRIVATE fmt::fmt)
target_compile_definitions(halocorr_communicator PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
