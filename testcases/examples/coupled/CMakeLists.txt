# An ocean in Fortran and an atmosphere in C, as two programs and as one.
add_library(example_ocean STATIC tripolar.f90 ocean.f90)
target_link_libraries(example_ocean PUBLIC Ekman::fortran PRIVATE demo_ocean)
target_include_directories(example_ocean PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")

add_library(example_atmosphere STATIC cube.c atmosphere.c)
target_link_libraries(example_atmosphere PUBLIC Ekman::ekman m)

add_executable(coupled_ocean ocean_main.f90)
target_link_libraries(coupled_ocean PRIVATE example_ocean)

add_executable(coupled_atmosphere atmosphere_main.c)
target_link_libraries(coupled_atmosphere PRIVATE example_atmosphere)

add_executable(coupled_climate climate_main.f90)
target_link_libraries(coupled_climate PRIVATE example_ocean example_atmosphere)

add_dependencies(demo_programs coupled_ocean coupled_atmosphere coupled_climate)
