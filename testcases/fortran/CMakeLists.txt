set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_library(fortran_checks STATIC checks.f90)
target_link_libraries(fortran_checks PUBLIC ekman_fortran)
target_include_directories(fortran_checks PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")

list(APPEND EKMAN_TEST_ENVIRONMENT ${EKMAN_NO_LEAK_CHECK})
set(self_checking remapping usage_errors jobs configuration reading coupling)
foreach(name IN LISTS self_checking ITEMS output remapper stopping)
  add_executable(fortran_${name} ${name}.f90)
  target_link_libraries(fortran_${name} PRIVATE fortran_checks)
endforeach()

foreach(name IN LISTS self_checking)
  foreach(ranks 1 3)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}-${ranks}")
    configure_file(iodef.xml "${folder}/iodef.xml" COPYONLY)
    configure_file(coupling.xml "${folder}/coupling.xml" COPYONLY)
    ekman_add_mpi_test(fortran/${name}/${ranks} ${ranks} fortran_${name})
    set_tests_properties(fortran/${name}/${ranks} PROPERTIES WORKING_DIRECTORY "${folder}")
  endforeach()
endforeach()

ekman_add_test(structure/bindings "${PROJECT_SOURCE_DIR}/testcases/structure/bindings.sh"
  $<TARGET_FILE:ekman_fortran> "${PROJECT_SOURCE_DIR}/lib")

list(APPEND EKMAN_TEST_ENVIRONMENT
  "PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}" "MODEL=$<TARGET_FILE:reference_model>")
ekman_add_python_tests(fortran)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS fortran)
