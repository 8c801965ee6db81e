pkg_check_modules(CUnit REQUIRED IMPORTED_TARGET cunit)

# The benchmarks come first, so that they are optimised as the library is.
add_subdirectory(bench)

# The tests take longer to build than to run, so they are optimised lightly and linked by gold.
add_compile_options(-O1)
include(CheckLinkerFlag)
check_linker_flag(C -fuse-ld=gold EKMAN_HAVE_GOLD)
if(EKMAN_HAVE_GOLD)
  add_link_options(-fuse-ld=gold)
endif()

include(support/add_test.cmake)

# The archive holds the library's objects too, so tests reach what the library does not export.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PRIVATE $<$<BOOL:${EKMAN_SANITIZE}>:CHECKS_LEAKS>)
target_link_libraries(test_support PUBLIC ekman_objects PkgConfig::CUnit)
target_link_options(test_support INTERFACE LINKER:--wrap=clock_gettime,--wrap=nanosleep)

# Builds unit/base/sort.c as unit_base_sort. Sets `program` to that, and `name` to unit/base/sort.
macro(add_test_program source)
  string(REGEX REPLACE "\\.c$" "" name ${source})
  string(REPLACE "/" "_" program ${name})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE test_support)
  set_target_properties(${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endmacro()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" unit/*/*.c)
foreach(source IN LISTS sources)
  add_test_program(${source})
  ekman_add_test(${name} ${program})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" parallel/*/*.c)
foreach(source IN LISTS sources)
  add_test_program(${source})
  set(rank_counts 1 2 3)
  set(arguments --mpi)
  if(name MATCHES "^parallel/(comm|plan)/")
    set(rank_counts 1 2 3 7)
    list(APPEND arguments --both-peer-searches)
  elseif(name MATCHES "^parallel/flow/")
    set(rank_counts 1 3 4) # on 4, tiles divide both rows and columns
  elseif(name MATCHES "^parallel/server/")
    set(rank_counts 1 2 3 5) # on 5, there are several clients and several servers
  elseif(name MATCHES "^parallel/couple/")
    set(rank_counts 1 2 4)
  elseif(name MATCHES "^parallel/out_of_memory/")
    list(APPEND arguments --both-peer-searches) # the second suite fails the last rank's memory
    target_link_options(${program} PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
  endif()

  # The sanitizers make a test several times as slow, so they leave some counts to the other build.
  if(EKMAN_SANITIZE AND name MATCHES "^parallel/flow/")
    list(REMOVE_ITEM rank_counts 3)
  elseif(EKMAN_SANITIZE AND 3 IN_LIST rank_counts)
    list(REMOVE_ITEM rank_counts 2 7)
  endif()
  foreach(ranks IN LISTS rank_counts)
    ekman_add_mpi_test(${name}/${ranks} ${ranks} ${program} ${arguments})
    if(name MATCHES "^parallel/couple/")
      set_tests_properties(${name}/${ranks} PROPERTIES LABELS coupled)
    endif()
  endforeach()
endforeach()

target_compile_definitions(unit_config_table PRIVATE
  XML_REFERENCE="${PROJECT_SOURCE_DIR}/docs/xml.md")
target_compile_definitions(test_support PUBLIC
  RELEASED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/released_files")

ekman_add_test(structure/layers
  "${CMAKE_CURRENT_SOURCE_DIR}/structure/layers.sh" "${PROJECT_SOURCE_DIR}/lib" ${EKMAN_LAYERS}
  fortran)
ekman_add_test(structure/calls
  "${CMAKE_CURRENT_SOURCE_DIR}/structure/calls.sh" "$<TARGET_OBJECTS:ekman_objects>")
ekman_add_test(structure/exports
  "${CMAKE_CURRENT_SOURCE_DIR}/structure/exports.sh" $<TARGET_FILE:ekman>
  "${PROJECT_SOURCE_DIR}/lib/include/ekman")

# CTest starts tests in this order, so the longest come first. SimGrid switches stacks, and is
# started by a program of its own, so the sanitizers cannot follow it.
pkg_check_modules(SimGrid IMPORTED_TARGET simgrid>=3.32)
if(EKMAN_WITH_SIMGRID AND SimGrid_FOUND AND NOT EKMAN_SANITIZE)
  add_subdirectory(scale)
endif()
if(EKMAN_HAVE_FORTRAN)
  add_subdirectory(jobs/coupled)
  add_subdirectory(fortran)
endif()
add_subdirectory(jobs/install)
add_subdirectory(jobs/servers)
add_subdirectory(cli)
add_subdirectory(fuzz)
