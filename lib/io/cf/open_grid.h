/* What a user means by GRID: a file, perhaps with the name of one of its grids; a grid name; or one
 * of the installed descriptions. */
#ifndef IO_CF_OPEN_GRID_H
#define IO_CF_OPEN_GRID_H

#include "io/cf/file_grid.h"

struct grid_origin {
    const char *path;        /* the file, if there is one */
    struct dataset *dataset; /* if that is NetCDF: then its grids are listed, and not yet read */
    file_grid_list grids;
    const char *choice; /* what followed a colon, or null */
    ekman_grid *grid;   /* otherwise */
};

/* Collective. */
ekman_status open_grid(ekman_runtime *runtime, struct arena *owner, const char *name,
                       struct grid_origin *origin);

/* Collective. Reads the grid that the origin stands for, if that is still to do. */
ekman_status open_grid_read(struct grid_origin *origin, const char *crs, struct arena *owner);

/* Fails, because a projection was given for a grid that has no use for one. */
ekman_status open_grid_reject_crs(struct fault *fault);

#endif
