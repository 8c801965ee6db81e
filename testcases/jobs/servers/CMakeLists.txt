# Whole jobs of models and servers, which use only the public calls.
add_executable(servers_model model.c)
target_link_libraries(servers_model PRIVATE ekman)
set_target_properties(servers_model PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
if(NOT EKMAN_PYTHON)
  return()
endif()

list(APPEND EKMAN_TEST_ENVIRONMENT ${EKMAN_NO_LEAK_CHECK}
  PYTHONDONTWRITEBYTECODE=1 "MPIEXEC=${MPIEXEC_EXECUTABLE}"
  "EKMAN=$<TARGET_FILE:ekman_program>" "MODEL=$<TARGET_FILE:servers_model>"
  "EKMAN_HAS_PROJ=$<AND:$<BOOL:${EKMAN_WITH_PROJ}>,$<BOOL:${PROJ_FOUND}>>")
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "^test_(.*)\\.py$" "\\1" topic ${script})
  ekman_add_test(servers/${topic} "${EKMAN_PYTHON}" -m unittest discover
    --start-directory "${CMAKE_CURRENT_SOURCE_DIR}" --pattern ${script})
endforeach()
