find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(halocorr_python NB_STATIC NB_SUPPRESS_WARNINGS
                    arrays.cpp images.cpp module.cpp python_call.cpp records.cpp sar.cpp)
halocorr_configure(halocorr_python)
halocorr_join_sources(halocorr_python)
target_compile_definitions(halocorr_python PRIVATE HALOCORR_VERSION="${PROJECT_VERSION}")
target_link_libraries(halocorr_python PRIVATE halocorr::in_memory halocorr::kernels fmt::fmt)

# Other packages in the process use FFTW too, whose planner has global settings and is not
# thread-safe. So the module takes a private copy, from the archives beside the shared libraries.
# It exports nothing of that copy, nor of the CUDA runtime.
foreach(shared ${FFTW_LIBRARY} ${FFTWF_LIBRARY})
  cmake_path(REPLACE_EXTENSION shared .a OUTPUT_VARIABLE archive)
  if(EXISTS ${archive})
    target_link_libraries(halocorr_python PRIVATE ${archive})
  endif()
endforeach()
target_link_options(halocorr_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)

# The package can be imported from the build, with its folder python/ in PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/halocorr)
set_target_properties(halocorr_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH_USE_LINK_PATH ON
                                                 LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS halocorr/*.py halocorr/*.pyi halocorr/py.typed)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  # A wheel is installed on machines that have another release of fmt, or none.
  set_property(TARGET fmt::fmt APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS FMT_HEADER_ONLY)
  install(TARGETS halocorr_python DESTINATION halocorr)
endif()
