# A program that is built without the sanitizers cannot load a library that has them.
if(NOT EKMAN_SANITIZE)
  list(APPEND EKMAN_TEST_ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR}" "CMAKE=${CMAKE_COMMAND}"
    "MPICC=${MPI_C_COMPILER}" "MPIFORT=$<$<BOOL:${EKMAN_HAVE_FORTRAN}>:${MPI_Fortran_COMPILER}>"
    "NETCDF_LIBRARY=${NetCDF_LIBRARY}" "NETCDF_INCLUDE_DIR=${NetCDF_INCLUDE_DIR}")
  ekman_add_python_tests(install)
endif()
