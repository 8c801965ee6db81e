# The program that writes the input of tools/demo.sh. It needs no CUnit, and is not installed.
add_executable(demo_input input.c ocean.c)
target_link_libraries(demo_input PRIVATE ekman NetCDF::NetCDF m)
target_compile_options(demo_input PRIVATE ${EKMAN_TYPE_WARNINGS})
