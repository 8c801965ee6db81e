if(NOT EKMAN_PYTHON)
  return()
endif()

list(APPEND EKMAN_TEST_ENVIRONMENT ${EKMAN_NO_LEAK_CHECK}
  PYTHONDONTWRITEBYTECODE=1 "MPIEXEC=${MPIEXEC_EXECUTABLE}"
  "PROGRAMS=$<TARGET_FILE_DIR:ekman_program>")
foreach(topic Heat Separate Split Turns Restart Forced Hangs)
  string(TOLOWER coupled/${topic} name)
  ekman_add_test(${name} "${EKMAN_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/test_coupled.py" ${topic})
  set_tests_properties(${name} PROPERTIES LABELS coupled PROCESSORS 5)
endforeach()
