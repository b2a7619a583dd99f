halocorr_library(decomposition
  SOURCES node.cpp partition.cpp pipeline.cpp placement.cpp slot.cpp tile_plan.cpp
  PUBLIC halocorr::communicator
  PRIVATE fmt::fmt)
