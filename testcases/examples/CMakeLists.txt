# Programs to copy. Ekman's own build includes this folder. To build a copy of the installed
# folder against the installed Ekman:
#
#   cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.18)

if(NOT TARGET Ekman::ekman)
  project(EkmanExamples LANGUAGES C)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
  find_package(Ekman REQUIRED)

  # The example of regridding calls NetCDF itself, and must use the same one as Ekman.
  option(NetCDF_PREFER_PARALLEL "Use a parallel NetCDF, if there is one beside the serial" ON)
  list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
  find_package(NetCDF REQUIRED)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${EKMAN_TYPE_WARNINGS}>")

# This target builds the programs that Ekman's tools/demo.sh runs.
add_custom_target(demo_programs)

add_subdirectory(regrid)
if(TARGET Ekman::fortran)
  add_subdirectory(output)
  add_subdirectory(coupled)
endif()
