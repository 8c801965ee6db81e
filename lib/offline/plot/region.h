/* The part of the globe that a map of a grid shows. */
#ifndef OFFLINE_PLOT_REGION_H
#define OFFLINE_PLOT_REGION_H

#include "grid/cells/grid.h"

/* In degrees, ascending and never empty. `east` is past 180 for a region across that meridian. */
struct region {
    double west;
    double east;
    double south;
    double north;
};

/* Collective. The result does not depend on how the cells are dealt out. */
ekman_status region_find(const ekman_grid *grid, struct region *region);

#endif
