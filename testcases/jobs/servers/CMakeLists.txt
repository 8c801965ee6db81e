# Whole jobs of models and servers, which use only the public calls.
add_executable(servers_model model.c)
target_link_libraries(servers_model PRIVATE ekman)
set_target_properties(servers_model PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

list(APPEND EKMAN_TEST_ENVIRONMENT ${EKMAN_NO_LEAK_CHECK} "MODEL=$<TARGET_FILE:servers_model>")
ekman_add_python_tests(servers)
