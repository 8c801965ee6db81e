# A program that is built without the sanitizers cannot load a library that has them.
if(EKMAN_PYTHON AND NOT EKMAN_SANITIZE)
  list(APPEND EKMAN_TEST_ENVIRONMENT PYTHONDONTWRITEBYTECODE=1 "BUILD=${PROJECT_BINARY_DIR}"
    "CMAKE=${CMAKE_COMMAND}" "MPIEXEC=${MPIEXEC_EXECUTABLE}" "MPICC=${MPI_C_COMPILER}"
    "MPIFORT=$<$<BOOL:${EKMAN_HAVE_FORTRAN}>:${MPI_Fortran_COMPILER}>")
  ekman_add_test(install/prefix "${EKMAN_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/test_install.py")
  ekman_add_test(install/guides "${EKMAN_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/test_guides.py")
endif()
