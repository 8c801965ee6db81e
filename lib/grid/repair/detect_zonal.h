/* Recognises latitude rows in a grid that was given cell by cell, so that its cells get true
 * parallels as edges, and the same weights as when it is given by its axes. */
#ifndef GRID_REPAIR_DETECT_ZONAL_H
#define GRID_REPAIR_DETECT_ZONAL_H

#include "grid/cells/grid.h"

/* Collective. Gives the zonal description of `grid->mesh`, in the grid's arena, or null. A list of
 * cells has one only if it is made of whole rows that go all the way round. */
ekman_status detect_zonal(const ekman_grid *grid, struct zonal **zonal);

#endif
