file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ekman_program ${sources})
target_link_libraries(ekman_program PRIVATE ekman)
target_compile_options(ekman_program PRIVATE ${EKMAN_TYPE_WARNINGS})

file(RELATIVE_PATH library_from_program "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(ekman_program PROPERTIES
  OUTPUT_NAME ekman INSTALL_RPATH "$ORIGIN/${library_from_program}")
install(TARGETS ekman_program)
