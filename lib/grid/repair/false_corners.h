/* Cells whose corners are those of a box of longitudes and latitudes. */
#ifndef GRID_REPAIR_FALSE_CORNERS_H
#define GRID_REPAIR_FALSE_CORNERS_H

#include "grid/cells/grid.h"

/* Degrees within which two coordinates are the same, unless that is much of a cell. Floats near 360
 * degrees are 3e-5 apart. */
#define SAME_DEGREES 7e-5

/* Whether the corners are the four of a box. A corner on a pole stands for two. */
bool false_corners_find_box(const double *lon, const double *lat, int count,
                            struct zonal_sides *sides);

/* Collective. Some tools make the corners of a curvilinear grid by averaging longitudes along rows
 * and latitudes along columns. Each cell is then a box that looks valid, but where the grid turns
 * they leave gaps. This finds whether a structured grid with four corners a cell has such boxes. */
ekman_status false_corners_detect(const ekman_grid *grid, bool *are_false);

#endif
