/* Opens what a user gives as GRID: a file, optionally with the name of one of its grids; a grid
 * name; or one of the installed descriptions. */
#ifndef IO_CF_OPEN_GRID_H
#define IO_CF_OPEN_GRID_H

#include "io/cf/file_grid.h"

struct grid_origin {
    const char *path;               /* the file, if there is one */
    struct dataset *dataset;        /* null unless the file is NetCDF, and not of one station */
    file_grid_list grids;           /* the grids of the dataset, whose cells have not been read */
    const char *choice;             /* the name after a colon, or null */
    const struct file_grid *chosen; /* the one that open_grid_read has read, or null */
    ekman_grid *grid;               /* for a dataset, null until open_grid_read */
};

/* Collective. Creates a named or described grid, or lists the grids of a NetCDF file. */
ekman_status open_grid(ekman_runtime *runtime, struct arena *owner, const char *name,
                       struct grid_origin *origin);

/* Collective. Reads the chosen grid of a NetCDF file, unless the origin has its grid already. */
ekman_status open_grid_read(struct grid_origin *origin, const char *crs, struct arena *owner);

/* Fails, because a projection was given for a grid that needs none. */
ekman_status open_grid_reject_crs(struct fault *fault);

#endif
