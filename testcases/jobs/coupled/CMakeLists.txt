list(APPEND EKMAN_TEST_ENVIRONMENT "PROGRAMS=$<TARGET_FILE_DIR:ekman_program>")
ekman_add_python_tests(coupled)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS coupled)
