pkg_check_modules(CUnit REQUIRED IMPORTED_TARGET cunit)

# Open MPI must start as root, without ssh, and with more ranks than cores, whose waits then yield.
# Subfolders use this too.
set(EKMAN_TEST_ENVIRONMENT
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_plm=isolated OMPI_MCA_ess_singleton_isolated=1
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive)
set(EKMAN_TEST_TIMEOUT 300)
if(EKMAN_SANITIZE)
  list(APPEND EKMAN_TEST_ENVIRONMENT
    ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
    "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp:print_suppressions=0")
  set(EKMAN_TEST_TIMEOUT 900)

  # For whole programs under MPI, which leaks from modules that are gone before they can be
  # suppressed. The harness of the C tests looks for leaks while they are still there.
  set(EKMAN_NO_LEAK_CHECK ASAN_OPTIONS=allocator_may_return_null=1:detect_leaks=0)
endif()

function(ekman_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${EKMAN_TEST_ENVIRONMENT}" TIMEOUT ${EKMAN_TEST_TIMEOUT})
endfunction()

# The archive holds the library's objects too, so tests reach what the library does not export.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PRIVATE $<$<BOOL:${EKMAN_SANITIZE}>:CHECKS_LEAKS>)
target_link_libraries(test_support PUBLIC ekman_objects PkgConfig::CUnit)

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
  set(rank_counts 1 2 3 7)
  set(label "")
  if(name MATCHES "^parallel/couple/")
    set(rank_counts 1 2 4)
    set(label coupled)
  elseif(name MATCHES "^parallel/out_of_memory/")
    set(rank_counts 1 2 3)
    target_link_options(${program} PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
  endif()
  foreach(ranks IN LISTS rank_counts)
    ekman_add_test(${name}/${ranks} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
      ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${program}> ${MPIEXEC_POSTFLAGS} --mpi)
    set_tests_properties(${name}/${ranks} PROPERTIES PROCESSORS ${ranks} LABELS "${label}")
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

add_subdirectory(bench)
add_subdirectory(cli)
add_subdirectory(fuzz)
add_subdirectory(jobs/install)
add_subdirectory(jobs/servers)

# SimGrid switches stacks, and is started by a program of its own, so the sanitizers cannot follow.
pkg_check_modules(SimGrid IMPORTED_TARGET simgrid>=3.32)
if(EKMAN_WITH_SIMGRID AND SimGrid_FOUND AND NOT EKMAN_SANITIZE)
  add_subdirectory(scale)
endif()
if(EKMAN_HAVE_FORTRAN)
  add_subdirectory(fortran)
  add_subdirectory(jobs/coupled)
endif()
