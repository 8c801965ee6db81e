/* The second step of making a grid, after grid_begin. Each call is collective. */
#ifndef GRID_CREATE_FINISH_H
#define GRID_CREATE_FINISH_H

#include "grid/cells/grid.h"

/* The second step gives it its geometry, allocated in its own arena: a zonal description, or the
 * coordinates in `grid->mesh`, which are then repaired. Centres that are NaN on every rank are
 * made from the corners without counting as a repair. */
ekman_status grid_finish_zonal(ekman_grid *grid, const struct zonal *zonal);
ekman_status grid_finish_cells(ekman_grid *grid);

/* The same as grid_finish_cells, but points without cell bounds may turn out to be HEALPix. */
ekman_status grid_finish_mesh(ekman_grid *grid);

/* Both steps for two axes. A single longitude or latitude without bounds makes bare points. */
ekman_status grid_create_on_axes(ekman_runtime *runtime, struct arena *owner,
                                 const ekman_distribution *distribution, struct given_axis lon,
                                 struct given_axis lat, ekman_grid **grid);

/* Both steps for rows of `lengths` equal cells, each beginning at longitude 0. */
ekman_status grid_create_reduced(ekman_runtime *runtime, struct arena *owner, struct given_axis lat,
                                 const double *lengths, ekman_grid **grid);

#endif
