/* The longitudes and latitudes that a grid's cells span. */
#ifndef OFFLINE_COMMON_EXTENT_H
#define OFFLINE_COMMON_EXTENT_H

#include "grid/cells/grid.h"

/* In degrees. The grid lies eastward from `west` to `east`, which is never the smaller. */
struct lonlat_extent {
    double west;
    double east;
    double south;
    double north;
    bool all_round;
};

/* Collective. The extent includes the usable cells' corners, and any pole inside a cell. */
ekman_status extent_measure(const ekman_grid *grid, struct lonlat_extent *extent);

#endif
