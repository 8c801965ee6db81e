# The program that writes the input of tools/demo.sh. It needs no CUnit, and is not installed.
add_executable(demo_input input.c)
target_link_libraries(demo_input PRIVATE demo_ocean ekman NetCDF::NetCDF)
target_compile_options(demo_input PRIVATE ${EKMAN_TYPE_WARNINGS})

# The coupled example has the same continents.
add_library(demo_ocean STATIC ocean.c)
target_link_libraries(demo_ocean PRIVATE m)
target_compile_options(demo_ocean PRIVATE ${EKMAN_TYPE_WARNINGS})

# All that tools/demo.sh runs. The coupled example adds itself where there is Fortran.
add_custom_target(demo_programs)
add_dependencies(demo_programs ekman_program demo_input)
