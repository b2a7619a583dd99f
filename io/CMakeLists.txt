halocorr_library(io
  SOURCES file.cpp open_raster.cpp output_paths.cpp raster_reader.cpp raw_reader.cpp
          row_writer.cpp staged_file.cpp text_file.cpp
          formats/hdf5.cpp formats/headerless.cpp formats/npy.cpp
          hdf5/attributes.cpp hdf5/chunk_codec.cpp hdf5/chunk_reader.cpp hdf5/contents.cpp
          hdf5/declarations.cpp
          hdf5/library.cpp hdf5/library_reader.cpp hdf5/result_file.cpp hdf5/types.cpp
          hdf5/growing_layers.cpp
          records/legacy_files.cpp records/live_stream.cpp records/record_file.cpp
          records/sigmf.cpp records/wav.cpp
          picture/canvas.cpp picture/charts.cpp picture/font.cpp picture/png.cpp
  PUBLIC halocorr::communicator
  PRIVATE fmt::fmt hdf5::hdf5 hdf5::hdf5_hl nlohmann_json::nlohmann_json PNG::PNG
          ${LIBDEFLATE_LIBRARY})
target_include_directories(halocorr_io SYSTEM PRIVATE ${LIBDEFLATE_INCLUDE_DIR})
