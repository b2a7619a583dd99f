halocorr_library(in_memory
  SOURCES array.cpp band.cpp call.cpp coherence.cpp deconvolve.cpp filter.cpp link.cpp match.cpp
          timeseries.cpp unwrap.cpp
  PUBLIC halocorr::kernels
  PRIVATE fmt::fmt)
halocorr_optimise_lightly(halocorr_in_memory)
