/* Duplicates are cells with different indices in the same place, as in halos and folds. */
#ifndef GRID_REPAIR_DUPLICATES_H
#define GRID_REPAIR_DUPLICATES_H

#include "grid/cells/grid.h"

/* A cell's position as a unit vector, and its width in radians. */
struct cell_position {
    float point[3];
    float width;
};

static inline struct cell_position duplicates_position(vector point, double width)
{
    return (struct cell_position){{(float)point.x, (float)point.y, (float)point.z}, (float)width};
}

/* Collective. Of the sources in one place, leaves that role to the model's own cell (halo.h), or to
 * another if that one is masked, and lists the others as its duplicates. */
ekman_status duplicates_find(ekman_grid *grid, struct cell_position *places);

#endif
