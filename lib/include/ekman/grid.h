/* Cells on the sphere, spread over the ranks.
 *
 * A grid is repaired as it is made. Corners may run either way round or repeat, longitudes may lie
 * in any range, and of cells that coincide (halos, folds) the unmasked one with the lowest global
 * index is the source. Cells beyond repair are left out; a grid with no usable cell is refused.
 */
#ifndef EKMAN_GRID_H
#define EKMAN_GRID_H

#include <stdint.h>

#include "distribution.h"

typedef struct ekman_grid ekman_grid;

/* Collective. `name` is a grid name such as "r360x180", or the path of a file that describes one
 * grid. The cells are dealt out in consecutive blocks; ekman_grid_distribution() tells how. */
EKMAN_API ekman_status ekman_grid_open(ekman_runtime *runtime, const char *name, ekman_grid **grid);

/* Collective. Cells bounded by meridians and parallels, where global index j * lon_count + i lies
 * at (lon[i], lat[j]). Every rank passes the whole of both axes, which may run either way.
 * Bounds hold two values a cell, or are null to put them between the centres. */
EKMAN_API ekman_status ekman_grid_create_rectilinear(const ekman_distribution *distribution,
                                                     int64_t lon_count, int64_t lat_count,
                                                     const double *lon, const double *lat,
                                                     const double *lon_bounds,
                                                     const double *lat_bounds, ekman_grid **grid);

/* Collective. Quadrilaterals bounded by great circles, where global index j * x_count + i is the
 * cell in column i of row j. The arrays describe this rank's cells in the distribution's order:
 * one centre and four consecutive corners each. Null centres are computed from the corners, and
 * null corners from the centres. */
EKMAN_API ekman_status ekman_grid_create_curvilinear(const ekman_distribution *distribution,
                                                     int64_t x_count, int64_t y_count,
                                                     const double *lon, const double *lat,
                                                     const double *corner_lon,
                                                     const double *corner_lat, ekman_grid **grid);

/* Collective. Polygons bounded by great circles, with `corner_count` consecutive corners for each
 * of this rank's cells, at most 256. A cell with fewer repeats one, or ends in NaN. Null centres
 * are computed from the corners; null corners make bare points, which have no areas. */
EKMAN_API ekman_status ekman_grid_create_unstructured(const ekman_distribution *distribution,
                                                      int corner_count, const double *lon,
                                                      const double *lat, const double *corner_lon,
                                                      const double *corner_lat, ekman_grid **grid);

EKMAN_API void ekman_grid_destroy(ekman_grid **grid);

/* Local. The grid's distribution, borrowed: valid as long as the grid is. */
EKMAN_API const ekman_distribution *ekman_grid_distribution(const ekman_grid *grid);

/* Local. Write one value for each of this rank's cells. A cell that was left out has no area. */
EKMAN_API ekman_status ekman_grid_centres(const ekman_grid *grid, double *lon, double *lat);
EKMAN_API ekman_status ekman_grid_areas(const ekman_grid *grid, double *areas);

/* Local. One line on the grid's kind, its size and what was repaired; valid as long as the grid. */
EKMAN_API const char *ekman_grid_summary(const ekman_grid *grid);

#endif
