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
  message(WARNING "No python3 can import netCDF4, so the command line goes untested. "
    "Install python3-netcdf4, or set EKMAN_PYTHON.")
  return()
endif()

list(APPEND EKMAN_TEST_ENVIRONMENT PYTHONDONTWRITEBYTECODE=1
  "EKMAN=$<TARGET_FILE:ekman_program>" "MPIEXEC=${MPIEXEC_EXECUTABLE}"
  "EKMAN_HAS_PROJ=$<AND:$<BOOL:${EKMAN_WITH_PROJ}>,$<BOOL:${PROJ_FOUND}>>")

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "^test_(.*)\\.py$" "\\1" topic ${script})
  ekman_add_test(cli/${topic} "${EKMAN_PYTHON}" -m unittest discover
    --start-directory "${CMAKE_CURRENT_SOURCE_DIR}" --pattern ${script})
endforeach()
