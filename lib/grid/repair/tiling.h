/* Checks that the repaired cells of a global grid have neither a gap nor an overlap. */
#ifndef GRID_REPAIR_TILING_H
#define GRID_REPAIR_TILING_H

#include "grid/cells/grid.h"

/* Collective. Sets `grid->flaw` if a mesh that covers most of the globe has a gap or an overlap. On
 * a structured grid it must run along a row or a column, because real ocean grids have local ones
 * under land. On another grid it must show in the total area. */
ekman_status tiling_check(ekman_grid *grid);

#endif
