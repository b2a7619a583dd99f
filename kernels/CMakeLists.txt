halocorr_library(kernels
  SOURCES coherence/coherence.cpp coherence/cells_cpu.cpp coherence/window_cpu.cpp
          simulation/scene.cpp
  CUDA coherence/cells_gpu.cu coherence/window_gpu.cu
  NO_CUDA gpu_absent.cpp
  PUBLIC halocorr::runtime
  PRIVATE fmt::fmt)
