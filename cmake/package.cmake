# What `cpack` makes: an archive, and with -G DEB a Debian package.
set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(flavour cpu)
if(HALOCORR_HAS_CUDA)
  set(flavour cuda${CUDAToolkit_VERSION_MAJOR})
endif()
set(CPACK_PACKAGE_FILE_NAME halocorr-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}-${flavour})
set(CPACK_PACKAGE_VENDOR halocorr)
set(CPACK_PACKAGE_CONTACT "The halocorr developers" CACHE STRING "The maintainer of the packages")
set(CPACK_PACKAGE_DESCRIPTION
    "The halocorr program with its Slurm job scripts, and its C++ libraries with
their headers and a CMake package.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

# dpkg-shlibdeps finds the shared libraries. Open MPI needs its own programs to start even one rank.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(for_linking libopenmpi-dev libhdf5-openmpi-dev libfmt-dev nlohmann-json3-dev libpng-dev
                libpugixml-dev libfftw3-dev libdeflate-dev)
list(JOIN for_linking ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
set(CPACK_DEBIAN_PACKAGE_SECTION science)

include(CPack)
