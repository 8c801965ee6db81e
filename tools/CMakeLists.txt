file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ekman_program ${sources})
target_link_libraries(ekman_program PRIVATE ekman)
# The only internal header that the program includes is the table of options.
target_include_directories(ekman_program PRIVATE "${PROJECT_SOURCE_DIR}/lib")
target_compile_options(ekman_program PRIVATE ${EKMAN_TYPE_WARNINGS})

file(RELATIVE_PATH library_from_program "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(ekman_program PROPERTIES
  OUTPUT_NAME ekman EXPORT_NAME program INSTALL_RPATH "$ORIGIN/${library_from_program}")
install(TARGETS ekman_program EXPORT EkmanTargets)

# The page is made when it is installed, so that a build never has to run the program.
install(CODE "execute_process(COMMAND \"${CMAKE_CURRENT_SOURCE_DIR}/manual.sh\"
  \"$<TARGET_FILE:ekman_program>\" \"${CMAKE_CURRENT_BINARY_DIR}/ekman.1\")")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/ekman.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES completion.bash RENAME ekman
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
