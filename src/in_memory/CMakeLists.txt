# The sources of ../correlate/ that need neither MPI nor files are here, and serve the command too.
halocorr_library(in_memory
  SOURCES array.cpp band.cpp call.cpp channels.cpp coherence.cpp correlate.cpp deconvolve.cpp
          filter.cpp link.cpp match.cpp record_sums.cpp timeseries.cpp unwrap.cpp
          ../correlate/block_series.cpp ../correlate/calibration.cpp ../correlate/moment_sums.cpp
          ../correlate/parameters.cpp ../correlate/remarks.cpp ../correlate/series_sums.cpp
          ../correlate/statistics.cpp ../correlate/stored_blocks.cpp ../correlate/tile_summer.cpp
          ../correlate/tiling.cpp
  PUBLIC halocorr::kernels
  PRIVATE fmt::fmt)
halocorr_optimise_lightly(halocorr_in_memory)
