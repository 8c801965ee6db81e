/* The name under which NetCDF is given a file. NetCDF takes a backslash for a slash on every
 * system, and would open another file or none. */
#ifndef IO_READ_NETCDF_PATH_H
#define IO_READ_NETCDF_PATH_H

#include "base/arena.h"

/* Gives a name without a backslash for an absolute path. It is valid in this process, for as long
 * as the arena lives. If the last part of the path has a backslash, the file must exist. */
ekman_status netcdf_path(struct arena *arena, const char *path, const char **name);

#endif
