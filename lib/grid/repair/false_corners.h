/* Cells whose corners are those of a box of longitudes and latitudes. */
#ifndef GRID_REPAIR_FALSE_CORNERS_H
#define GRID_REPAIR_FALSE_CORNERS_H

#include "grid/cells/grid.h"

/* Whether the corners are the four of a box. One on a pole stands for both there. */
bool false_corners_find_box(const double *lon, const double *lat, int count,
                            struct zonal_sides *sides);

/* Collective. Some tools make the corners of a curvilinear grid by averaging longitudes along rows
 * and latitudes along columns. Each cell is then a box that looks sound, but where the grid turns
 * they leave gaps. This tells whether a structured grid with four corners a cell has such boxes. */
ekman_status false_corners_detect(const ekman_grid *grid, bool *are_false);

#endif
