/* Twins: cells that lie in the same place under different indices, as halos and folds do. */
#ifndef GRID_REPAIR_DUPLICATES_H
#define GRID_REPAIR_DUPLICATES_H

#include "grid/cells/grid.h"

/* Where a cell is, and how narrow, in radians. */
struct spot {
    float point[3];
    float width;
};

static inline struct spot twins_spot(vector point, double width)
{
    return (struct spot){{(float)point.x, (float)point.y, (float)point.z}, (float)width};
}

/* Collective. Of the sources in one place, leaves that role to the unmasked one with the lowest
 * index, and lists the others as its twins. */
ekman_status twins_find(ekman_grid *grid, const struct spot *spots);

/* Lists the twins that a zonal grid's longitudes imply. */
ekman_status twins_list_zonal(ekman_grid *grid);

#endif
