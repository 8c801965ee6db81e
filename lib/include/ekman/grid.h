/* A grid is a set of cells on the sphere, distributed over the ranks.
 *
 * A grid is repaired as it is created. Corners may run either way round or repeat, and longitudes
 * may lie in any range. Of duplicate cells, as in halos and folds, weights use the unmasked one
 * that lies deepest in the array. Cells that cannot be repaired are left out, and a grid with no
 * usable cell is an error. */
#ifndef EKMAN_GRID_H
#define EKMAN_GRID_H

#include <stdint.h>

#include "distribution.h"

typedef struct ekman_grid ekman_grid;

/* Collective. `name` is a grid name such as "r360x180", or the path of a file that describes one
 * grid. Each rank gets a block of consecutive cells, which ekman_grid_distribution describes. */
EKMAN_API ekman_status ekman_grid_open(ekman_runtime *runtime, const char *name, ekman_grid **grid);

/* Collective. The cells are bounded by meridians and parallels, and global index j * lon_count + i
 * lies at (lon[i], lat[j]). Every rank passes the whole of both axes, which may run either way.
 * Bounds hold two values for each cell, or are null to put them between the centres. */
EKMAN_API ekman_status ekman_grid_create_rectilinear(const ekman_distribution *distribution,
                                                     int64_t lon_count, int64_t lat_count,
                                                     const double *lon, const double *lat,
                                                     const double *lon_bounds,
                                                     const double *lat_bounds, ekman_grid **grid);

/* Collective. The cells are quadrilaterals bounded by great circles, and the one in column i of row
 * j has the global index j * x_count + i. The arrays describe this rank's cells in the
 * distribution's order, with one centre and four consecutive corners each. Null centres are
 * computed from the corners, and null corners from the centres. */
EKMAN_API ekman_status ekman_grid_create_curvilinear(const ekman_distribution *distribution,
                                                     int64_t x_count, int64_t y_count,
                                                     const double *lon, const double *lat,
                                                     const double *corner_lon,
                                                     const double *corner_lat, ekman_grid **grid);

/* Collective. The cells are polygons bounded by great circles. Each of this rank's cells has
 * `corner_count` consecutive corners, at most 256; a cell with fewer repeats one, or ends in NaN.
 * Null centres are computed from the corners. With null corners, the cells are points without
 * areas. */
EKMAN_API ekman_status ekman_grid_create_unstructured(const ekman_distribution *distribution,
                                                      int corner_count, const double *lon,
                                                      const double *lat, const double *corner_lon,
                                                      const double *corner_lat, ekman_grid **grid);

EKMAN_API void ekman_grid_destroy(ekman_grid **grid);

/* Local. Returns the grid's distribution, which belongs to the grid and lasts as long as it. */
EKMAN_API const ekman_distribution *ekman_grid_distribution(const ekman_grid *grid);

/* Local. These write one value for each of this rank's cells. A cell left out has no area. */
EKMAN_API ekman_status ekman_grid_centres(const ekman_grid *grid, double *lon, double *lat);
EKMAN_API ekman_status ekman_grid_areas(const ekman_grid *grid, double *areas);

/* Local. Returns one line on the grid's kind, size and repairs, which lasts as long as the grid. */
EKMAN_API const char *ekman_grid_summary(const ekman_grid *grid);

#endif
