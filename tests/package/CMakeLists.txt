# Another project, which knows halocorr only as an installed package. Its sources are the examples
# of docs/library.md.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

find_package(halocorr 0.1 REQUIRED)

add_executable(in_memory in_memory.cpp)
target_link_libraries(in_memory PRIVATE halocorr::kernels)

add_executable(on_arrays on_arrays.cpp)
target_link_libraries(on_arrays PRIVATE halocorr::in_memory)

# The same code as a program, and as a shared library such as a Python module.
add_library(driver OBJECT from_files.cpp)
set_target_properties(driver PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(driver PUBLIC halocorr::commands)
add_executable(from_files)
add_library(from_files_module MODULE)
target_link_libraries(from_files PRIVATE driver)
target_link_libraries(from_files_module PRIVATE driver)
target_link_options(from_files_module PRIVATE LINKER:--no-undefined)
