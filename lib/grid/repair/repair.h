/* The one repair pass, after which the methods see only valid cells. */
#ifndef GRID_REPAIR_REPAIR_H
#define GRID_REPAIR_REPAIR_H

#include "grid/cells/grid.h"

/* Collective. Erases centres at longitude and latitude 0 if so many cells have them that they are
 * placeholders, and counts them as repaired. They are later made from the corners. */
ekman_status repair_erase_zero_centres(ekman_grid *grid);

/* Collective. Repairs `grid->mesh`, labels its cells, and counts the repairs. */
ekman_status repair_mesh(ekman_grid *grid);

#endif
