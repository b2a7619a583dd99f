halocorr_library(io
  SOURCES export/exported_file.cpp export/png_writer.cpp export/raster_writer.cpp files/file.cpp
          files/input_file.cpp files/paths.cpp files/temporary_file.cpp files/write_back.cpp
          fits/image_file.cpp fits/spectral_axis.cpp fits/units.cpp formats/contradictions.cpp
          formats/dimap.cpp formats/envi.cpp formats/envi_map.cpp formats/fits.cpp formats/gamma.cpp
          formats/gdal.cpp formats/gmtsar.cpp formats/hdf5.cpp formats/header.cpp
          formats/headerless.cpp formats/isce.cpp formats/nisar_validity.cpp formats/npy.cpp
          formats/products.cpp formats/roi_pac.cpp formats/sidecars.cpp formats/snap.cpp
          formats/vrt.cpp formats/vrt_mosaic.cpp formats/xml.cpp formats/znap.cpp gdal/load.cpp
          hdf5/attributes.cpp hdf5/chunk_codec.cpp hdf5/chunk_index.cpp
          hdf5/chunk_reader.cpp hdf5/chunk_tree.cpp hdf5/column.cpp
          hdf5/contents.cpp hdf5/dataset.cpp hdf5/declarations.cpp hdf5/georeferencing.cpp
          hdf5/growing_layers.cpp hdf5/library.cpp hdf5/library_reader.cpp hdf5/metadata.cpp
          hdf5/result_file.cpp hdf5/table.cpp hdf5/types.cpp picture/canvas.cpp picture/charts.cpp
          picture/colours.cpp picture/font.cpp picture/panels.cpp picture/png.cpp
          raster/block_reader.cpp raster/composite_reader.cpp raster/derived_readers.cpp
          raster/georeferencing.cpp raster/map_area.cpp raster/open_raster.cpp
          raster/raster_reader.cpp raster/raw_reader.cpp raster/sample_values.cpp
          raster/sampled_reader.cpp records/flat_reader.cpp records/hdf5_record.cpp
          records/joined_record.cpp records/legacy_files.cpp records/live_stream.cpp
          records/pipe_reader.cpp records/record_array.cpp records/record_file.cpp records/sigmf.cpp
          records/wav.cpp
          result/attributes.cpp result/input_stamps.cpp result/input_watch.cpp result/map_layout.cpp
          result/output_lock.cpp result/output_paths.cpp result/progress_folder.cpp
          result/result_identity.cpp result/result_layout.cpp result/row_writer.cpp
          result/scratch_plane.cpp result/shared_file.cpp result/staged_file.cpp text/case_file.cpp
          text/dates.cpp text/stack_lists.cpp text/text_file.cpp text/text_lines.cpp
  PUBLIC halocorr::communicator
  PRIVATE fmt::fmt hdf5::hdf5 hdf5::hdf5_hl nlohmann_json::nlohmann_json Iconv::Iconv PNG::PNG
          halocorr::LIBDEFLATE pugixml::pugixml ${CMAKE_DL_LIBS})

if(GDAL_FOUND)
  add_library(halocorr_gdal MODULE gdal/module.cpp)
  target_link_libraries(halocorr_gdal PRIVATE halocorr::runtime GDAL::GDAL fmt::fmt)
  set_target_properties(halocorr_gdal PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  halocorr_configure(halocorr_gdal)
  add_dependencies(halocorr_io halocorr_gdal)
endif()
