# What the libraries link must also be found by halocorr-config.cmake.in.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# For a library of which not every distribution ships a CMake package.
function(halocorr_import name header library)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${library} REQUIRED)
  add_library(halocorr::${name} UNKNOWN IMPORTED)
  set_target_properties(halocorr::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

halocorr_import(FFTW fftw3.h fftw3)
halocorr_import(FFTWF fftw3.h fftw3f)
if(NOT HALOCORR_PROGRAM)
  return()
endif()

find_package(MPI REQUIRED COMPONENTS C)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. Install libhdf5-openmpi-dev, "
                      "load a parallel HDF5 module, or set HDF5_ROOT.")
endif()

find_package(CLI11 REQUIRED)
# If the other libraries' headers include GNU's iconv.h, as conda's do, it hides the C library's.
set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
find_package(Iconv REQUIRED)
unset(CMAKE_REQUIRED_INCLUDES)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)

if(HALOCORR_GDAL)
  # GDAL's own package comes first. CMake's module can pair one installation's headers with another's
  # library.
  find_package(GDAL CONFIG QUIET)
  if(NOT GDAL_FOUND)
    find_package(GDAL 3.4 MODULE QUIET)
  endif()
endif()
if(NOT GDAL_FOUND)
  message(STATUS "halocorr: building without GDAL, which TIFF and PNG inputs and .tif exports need")
endif()

find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
halocorr_import(LIBDEFLATE libdeflate.h deflate)
