# Tells io/gdal/load.cpp where the GDAL module is. The program looks relative to itself, so that an
# installation can be moved. What another project links gets the module's folder as a run path.
set(HALOCORR_MODULE_DIR ${CMAKE_INSTALL_LIBDIR}/halocorr)
file(RELATIVE_PATH module_from_program ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBDIR}/halocorr)
set_property(SOURCE io/gdal/load.cpp TARGET_DIRECTORY halocorr_io APPEND PROPERTY
             COMPILE_DEFINITIONS HALOCORR_MODULE_FROM_PROGRAM="${module_from_program}")

# halocorr-config.cmake.in does the same for an installation.
if(TARGET halocorr_gdal AND NOT PROJECT_IS_TOP_LEVEL)
  set(run_path "LINKER:-rpath,$<TARGET_FILE_DIR:halocorr_gdal>")
  set(is_outside "$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,halocorr>>")
  target_link_options(halocorr_io INTERFACE "$<BUILD_INTERFACE:$<${is_outside}:${run_path}>>")
endif()
