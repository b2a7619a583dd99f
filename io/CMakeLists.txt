halocorr_library(io
  SOURCES array_file.cpp block_reader.cpp case_file.cpp composite_reader.cpp dates.cpp file.cpp
          georeferencing.cpp input_stamps.cpp map_layout.cpp open_raster.cpp output_lock.cpp
          output_paths.cpp paths.cpp progress_folder.cpp raster_reader.cpp raw_reader.cpp
          result_identity.cpp result_layout.cpp row_writer.cpp sample_values.cpp stack_lists.cpp
          staged_file.cpp temporary_file.cpp text_file.cpp text_lines.cpp write_back.cpp
          export/exported_file.cpp export/png_writer.cpp export/raster_writer.cpp
          fits/image_file.cpp fits/spectral_axis.cpp fits/units.cpp formats/envi.cpp
          formats/envi_map.cpp formats/fits.cpp formats/gamma.cpp formats/gdal.cpp formats/hdf5.cpp
          formats/header.cpp formats/headerless.cpp formats/isce.cpp formats/npy.cpp
          formats/products.cpp formats/roi_pac.cpp formats/sidecars.cpp formats/snap.cpp
          formats/vrt.cpp formats/vrt_mosaic.cpp formats/xml.cpp gdal/load.cpp hdf5/attributes.cpp
          hdf5/chunk_codec.cpp hdf5/chunk_reader.cpp hdf5/contents.cpp hdf5/declarations.cpp
          hdf5/georeferencing.cpp hdf5/growing_layers.cpp hdf5/library.cpp hdf5/library_reader.cpp
          hdf5/metadata.cpp hdf5/result_file.cpp hdf5/table.cpp hdf5/types.cpp picture/canvas.cpp
          picture/charts.cpp picture/font.cpp picture/png.cpp records/legacy_files.cpp
          records/live_stream.cpp records/record_file.cpp records/sigmf.cpp records/wav.cpp
  PUBLIC halocorr::communicator
  PRIVATE fmt::fmt hdf5::hdf5 hdf5::hdf5_hl nlohmann_json::nlohmann_json PNG::PNG
          halocorr::LIBDEFLATE pugixml::pugixml ${CMAKE_DL_LIBS})
halocorr_precompile(halocorr_io fmt/format.h)

if(GDAL_FOUND)
  add_library(halocorr_gdal MODULE gdal/module.cpp)
  target_link_libraries(halocorr_gdal PRIVATE GDAL::GDAL fmt::fmt)
  set_target_properties(halocorr_gdal PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  halocorr_configure(halocorr_gdal)
  add_dependencies(halocorr_io halocorr_gdal)
endif()
