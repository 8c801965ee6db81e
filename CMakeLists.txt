cmake_minimum_required(VERSION 3.18)
project(Ekman VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Grid-remapping I/O middleware for climate models")

option(EKMAN_STRICT "Make compiler warnings errors" OFF)
option(EKMAN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(BUILD_TESTING "Build the tests, which need CUnit" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)

find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(NetCDF REQUIRED)
set(HDF5_PREFER_PARALLEL ${NetCDF_IS_PARALLEL}) # it must be the HDF5 that NetCDF uses
find_package(HDF5 1.10.5 REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Deflate REQUIRED IMPORTED_TARGET libdeflate)

# The same bits everywhere: no operation may be fused. The maths functions need not set errno,
# which lets a square root be one instruction.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wformat=2 -Wvla)
set(EKMAN_TYPE_WARNINGS -Wconversion -Wdouble-promotion -Wmissing-prototypes -Wundef)
if(EKMAN_STRICT)
  add_compile_options(-Werror)
endif()
if(EKMAN_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()

add_subdirectory(lib)
add_subdirectory(tools)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(testcases)
endif()
