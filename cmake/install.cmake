# The rules of `cmake --install`. Nothing that they install names the prefix or the checkout.
include(CMakePackageConfigHelpers)

# The program. On a cluster, its libraries are seldom where the system looks.
set(programs halocorr)
install(TARGETS halocorr)
if(TARGET halocorr_gdal)
  list(APPEND programs halocorr_gdal)
  install(TARGETS halocorr_gdal DESTINATION ${HALOCORR_MODULE_DIR})
endif()
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  # One run path for both. CMake would pad the build's with an empty entry: the working folder.
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                                               BUILD_WITH_INSTALL_RPATH ON)
endif()

# The job scripts. They run the bin/halocorr beside their folder, which is a link here.
set(shared ${CMAKE_INSTALL_DATADIR}/halocorr)
install(DIRECTORY jobs DESTINATION ${shared} USE_SOURCE_PERMISSIONS
        REGEX "/jobs/(bundle\\.sh|demo\\.sh|halocorr\\.def)$" EXCLUDE)
file(RELATIVE_PATH program_from_link ${CMAKE_INSTALL_FULL_DATADIR}/halocorr/bin
     ${CMAKE_INSTALL_FULL_BINDIR}/halocorr)
set(staging ${PROJECT_BINARY_DIR}/to-install)
file(MAKE_DIRECTORY ${staging}/bin)
file(CREATE_LINK ${program_from_link} ${staging}/bin/halocorr SYMBOLIC)
install(DIRECTORY ${staging}/bin DESTINATION ${shared})

# The docs. CMAKE_INSTALL_DOCDIR may be named after a project that includes this one.
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/halocorr)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/halocorr)

# The libraries, their headers and the CMake package.
get_property(libraries GLOBAL PROPERTY HALOCORR_LIBRARIES)
install(TARGETS ${libraries} EXPORT halocorr-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/halocorr)
install(CODE "set(halocorr_source [[${PROJECT_SOURCE_DIR}]])
              set(halocorr_include [[${CMAKE_INSTALL_INCLUDEDIR}/halocorr]])")
install(SCRIPT cmake/install_headers.cmake)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/halocorr)
install(EXPORT halocorr-targets NAMESPACE halocorr:: DESTINATION ${package})
configure_package_config_file(cmake/halocorr-config.cmake.in ${staging}/halocorr-config.cmake
                              INSTALL_DESTINATION ${package} PATH_VARS HALOCORR_MODULE_DIR)
write_basic_package_version_file(${staging}/halocorr-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${staging}/halocorr-config.cmake ${staging}/halocorr-config-version.cmake
        DESTINATION ${package})
