# The planner, the weights and the channel, built again for SimGrid's MPI, which runs all ranks in
# one process. NetCDF is linked to the real MPI, so what needs it stays out.
set(patterns base/*.c sphere/*.c comm/*.c comm/*/*.c plan/*.c grid/*/*.c weights/*.c cluster/*.c)
list(TRANSFORM patterns PREPEND "${PROJECT_SOURCE_DIR}/lib/")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
list(FILTER sources EXCLUDE REGEX "/kernel_avx[0-9]+\\.c$")

# The helpers put sleeps and clocks on simulated time.
add_library(ekman_simulated STATIC ${sources})
set_target_properties(ekman_simulated PROPERTIES
  POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(ekman_simulated PUBLIC
  "${PROJECT_SOURCE_DIR}/lib" "${PROJECT_SOURCE_DIR}/lib/include")
target_include_directories(ekman_simulated SYSTEM PUBLIC "${SimGrid_INCLUDEDIR}/smpi")
target_compile_options(ekman_simulated PRIVATE -include smpi_helpers.h)
target_compile_definitions(ekman_simulated PRIVATE SMPI_NO_OVERRIDE_MALLOC
  EKMAN_VERSION="${PROJECT_VERSION}" EKMAN_GRIDS_FROM_LIBRARY=".")
target_link_libraries(ekman_simulated PUBLIC
  PkgConfig::SimGrid OpenMP::OpenMP_C PkgConfig::xxHash ${CMAKE_DL_LIBS} m)

# SimGrid loads a program as a module. The library's calls of MPI and malloc go through meter.c.
add_library(scale MODULE main.c meter.c remapping.c serving.c shortcuts.c)
set_target_properties(scale PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(scale PRIVATE ekman_simulated)
target_link_options(scale PRIVATE LINKER:-z,defs,-Bsymbolic-functions
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=sched_yield)

function(add_simulation part ranks)
  ekman_add_test(scale/${part}/${ranks}
    "${CMAKE_CURRENT_SOURCE_DIR}/simulate.sh" $<TARGET_FILE:scale> ${part} ${ranks})
  set_tests_properties(scale/${part}/${ranks} PROPERTIES TIMEOUT 1200)
endfunction()

add_simulation(conservative-blocks 1024)
add_simulation(conservative-scattered 256)
add_simulation(channel 1024)
add_simulation(bilinear-scattered 256)
add_simulation(fill-scattered 256)
