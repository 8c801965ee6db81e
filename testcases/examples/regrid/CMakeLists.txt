# A program that writes a made-up ocean on a tripolar grid, as an input for `ekman regrid`.
add_executable(demo_input input.c)
target_link_libraries(demo_input PRIVATE demo_ocean Ekman::ekman NetCDF::NetCDF)
add_dependencies(demo_programs demo_input)

# The coupled example has the same continents.
add_library(demo_ocean STATIC ocean.c)
target_link_libraries(demo_ocean PRIVATE m)
