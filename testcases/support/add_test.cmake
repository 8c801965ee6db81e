# The functions that register tests. A folder adds to EKMAN_TEST_ENVIRONMENT before it calls them.
set(EKMAN_TEST_SUPPORT "${CMAKE_CURRENT_LIST_DIR}")
set(EKMAN_TEST_TIMEOUT 300)
set(EKMAN_TEST_ENVIRONMENT "")
if(EKMAN_SANITIZE)
  set(EKMAN_TEST_TIMEOUT 900)
  set(EKMAN_TEST_ENVIRONMENT
    ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
    "LSAN_OPTIONS=suppressions=${EKMAN_TEST_SUPPORT}/leaks.supp:print_suppressions=0")

  # This is for whole programs under MPI, which leaks from modules that are unloaded before the
  # leaks can be suppressed. The harness of the C tests looks for leaks while they are loaded.
  set(EKMAN_NO_LEAK_CHECK ASAN_OPTIONS=allocator_may_return_null=1:detect_leaks=0)
endif()

# The first python3 on the PATH is often one without the system's packages, so each is tried.
if(NOT EKMAN_PYTHON)
  string(REPLACE ":" ";" folders "$ENV{PATH}:/usr/bin")
  foreach(folder IN LISTS folders)
    execute_process(COMMAND "${folder}/python3" -c "import netCDF4, numpy"
      RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(status EQUAL 0)
      set(EKMAN_PYTHON "${folder}/python3" CACHE FILEPATH "A Python with netCDF4 and numpy" FORCE)
      break()
    endif()
  endforeach()
endif()
if(NOT EKMAN_PYTHON)
  message(WARNING "No python3 can import netCDF4, so the command line and whole jobs go untested. "
    "Install python3-netcdf4, or set EKMAN_PYTHON.")
endif()

# `program` is a path or a target, and its arguments follow.
function(ekman_add_test name program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  add_test(NAME ${name} COMMAND "${EKMAN_TEST_SUPPORT}/run_test.sh" "${program}" ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${EKMAN_TEST_ENVIRONMENT}" TIMEOUT ${EKMAN_TEST_TIMEOUT})
endfunction()

# The test claims one core of CTest's whatever its ranks, because they spend most of it waiting.
function(ekman_add_mpi_test name ranks target)
  ekman_add_test(${name} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
    ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${target}> ${MPIEXEC_POSTFLAGS} ${ARGN})
endfunction()

# Registers each test_TOPIC.py of the current folder as `prefix`/TOPIC.
function(ekman_add_python_tests prefix)
  if(NOT EKMAN_PYTHON)
    return()
  endif()
  list(APPEND EKMAN_TEST_ENVIRONMENT "PYTHONPATH=${EKMAN_TEST_SUPPORT}" PYTHONDONTWRITEBYTECODE=1
    OPENBLAS_NUM_THREADS=1 "MPIEXEC=${MPIEXEC_EXECUTABLE}" "EKMAN=$<TARGET_FILE:ekman_program>"
    "EKMAN_HAS_PROJ=$<AND:$<BOOL:${EKMAN_WITH_PROJ}>,$<BOOL:${PROJ_FOUND}>>")
  file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
  foreach(script IN LISTS scripts)
    string(REGEX REPLACE "^test_(.*)\\.py$" "\\1" topic ${script})
    ekman_add_test(${prefix}/${topic} "${EKMAN_PYTHON}" -m unittest discover
      --start-directory "${CMAKE_CURRENT_SOURCE_DIR}" --pattern ${script})
  endforeach()
endfunction()
