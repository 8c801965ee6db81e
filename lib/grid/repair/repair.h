/* The one repair pass, after which the methods see only clean cells. */
#ifndef GRID_REPAIR_REPAIR_H
#define GRID_REPAIR_REPAIR_H

#include "grid/cells/grid.h"

/* Collective. Cleans `grid->mesh`, labels its cells, and counts what it did. */
ekman_status repair_mesh(ekman_grid *grid);

#endif
