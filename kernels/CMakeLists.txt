halocorr_library(kernels
  SOURCES coherence/coherence.cpp coherence/cells_cpu.cpp coherence/window_cpu.cpp
          correlation/correlation.cpp correlation/moments_cpu.cpp correlation/series_cpu.cpp
          fft/fft_cpu.cpp simulation/record.cpp simulation/scene.cpp stack/stack.cpp
          deconvolution/deconvolution.cpp deconvolution/resampling_cpu.cpp simulation/cube.cpp
  CUDA deconvolution/resampling_gpu.cu deconvolution/steps_gpu.cu
       coherence/cells_gpu.cu coherence/window_gpu.cu
       correlation/fourth_moments_gpu.cu correlation/second_order_gpu.cu correlation/series_gpu.cu
       fft/fft_gpu.cpp stack/stack_gpu.cu
  NO_CUDA gpu_absent.cpp deconvolution/gpu_absent.cpp
  PUBLIC halocorr::runtime
  PRIVATE fmt::fmt ${FFTW_LIBRARY})
target_include_directories(halocorr_kernels SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
set_source_files_properties(fft/fft_gpu.cpp PROPERTIES COMPILE_DEFINITIONS
                            HALOCORR_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
