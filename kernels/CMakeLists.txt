halocorr_library(kernels
  SOURCES coherence/cells_cpu.cpp coherence/coherence.cpp coherence/fringes.cpp
          coherence/window_cpu.cpp correlation/correlation.cpp correlation/cutting.cpp
          correlation/moments_cpu.cpp correlation/repetition.cpp correlation/series_cpu.cpp
          deconvolution/deconvolution.cpp deconvolution/resampling_cpu.cpp fft/fft_cpu.cpp
          fft/float_fft_cpu.cpp filtering/goldstein.cpp filtering/goldstein_cpu.cpp
          gather/gather.cpp image/calculator.cpp image/compiler.cpp image/expression.cpp
          image/graph.cpp image/image.cpp image/machine.cpp image/machine_cpu.cpp image/pass.cpp
          image/plan.cpp image/summary.cpp image/whole_image.cpp linking/estimation_cpu.cpp
          linking/linking.cpp linking/pass.cpp match/correlator.cpp match/harvest.cpp
          match/match.cpp match/objects.cpp match/reldiff_cpu.cpp match/shortlists.cpp
          match/steps_cpu.cpp simulation/cube.cpp simulation/picture.cpp simulation/record.cpp
          simulation/scene.cpp simulation/stack.cpp stack/stack.cpp timeseries/reference.cpp
          timeseries/timeseries.cpp unwrapping/steps_cpu.cpp unwrapping/unwrapping.cpp
  CUDA coherence/cells_gpu.cu coherence/fringes_gpu.cu coherence/window_gpu.cu
       correlation/cutting_gpu.cu correlation/fourth_moments_gpu.cu correlation/periodogram_gpu.cu
       correlation/second_order_gpu.cu correlation/series_gpu.cu deconvolution/resampling_gpu.cu
       deconvolution/steps_gpu.cu fft/fft_gpu.cpp filtering/goldstein_gpu.cu gather/gather_gpu.cu
       image/machine_gpu.cu linking/estimation_gpu.cu linking/steps_gpu.cu match/reldiff_gpu.cu
       match/steps_gpu.cu stack/stack_gpu.cu timeseries/timeseries_gpu.cu unwrapping/steps_gpu.cu
  NO_CUDA gpu_absent.cpp
  PUBLIC halocorr::runtime
  PRIVATE fmt::fmt halocorr::FFTW halocorr::FFTWF)
set_source_files_properties(fft/fft_gpu.cpp PROPERTIES COMPILE_DEFINITIONS
                            HALOCORR_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
