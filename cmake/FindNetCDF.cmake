# Finds NetCDF-C, with NetCDF_PREFER_PARALLEL a parallel build before a serial one, and defines
# NetCDF::NetCDF and NetCDF_IS_PARALLEL. NetCDF_ROOT, or the cache variables below, choose another.
#
# Debian's parallel build names the serial headers in its own pkg-config and CMake files, so the
# files are searched for directly.

set(_debian_parallel "lib/${CMAKE_LIBRARY_ARCHITECTURE}/netcdf/mpi/include")
if(NetCDF_PREFER_PARALLEL)
  find_library(NetCDF_LIBRARY NAMES netcdf_mpi netcdf NAMES_PER_DIR)
endif()
find_library(NetCDF_LIBRARY netcdf)
if(NetCDF_LIBRARY MATCHES "netcdf_mpi")
  find_path(NetCDF_INCLUDE_DIR netcdf_par.h PATHS "/usr/${_debian_parallel}" NO_DEFAULT_PATH)
endif()
find_path(NetCDF_INCLUDE_DIR netcdf.h)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(NetCDF REQUIRED_VARS NetCDF_LIBRARY NetCDF_INCLUDE_DIR)

if(NetCDF_FOUND AND NOT TARGET NetCDF::NetCDF)
  file(STRINGS "${NetCDF_INCLUDE_DIR}/netcdf_meta.h" _parallel
       REGEX "define +NC_HAS_PARALLEL4 +1")
  if(_parallel)
    set(NetCDF_IS_PARALLEL TRUE)
  else()
    set(NetCDF_IS_PARALLEL FALSE)
  endif()
  add_library(NetCDF::NetCDF UNKNOWN IMPORTED)
  set_target_properties(NetCDF::NetCDF PROPERTIES
    IMPORTED_LOCATION "${NetCDF_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${NetCDF_INCLUDE_DIR}")
endif()
