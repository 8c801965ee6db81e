/* The one repair pass, after which the methods see only valid cells. */
#ifndef GRID_REPAIR_REPAIR_H
#define GRID_REPAIR_REPAIR_H

#include "grid/cells/grid.h"

/* Collective. Repairs `grid->mesh`, labels its cells, and counts the repairs. */
ekman_status repair_mesh(ekman_grid *grid);

#endif
