/* The second step of making a grid, after grid_begin. Each call is collective. */
#ifndef GRID_CREATE_FINISH_H
#define GRID_CREATE_FINISH_H

#include "grid/create/healpix.h"

/* These give a grid its geometry, which lies in its own arena: a zonal description, or the
 * coordinates in `grid->mesh`, which are then repaired. Centres that are NaN on every rank are
 * made from the corners without counting as a repair. A mesh may be recognised as zonal and, if it
 * has no corners, as HEALPix. */
ekman_status grid_finish_zonal(ekman_grid *grid, const struct zonal *zonal);
ekman_status grid_finish_mesh(ekman_grid *grid);

/* Gives a grid the HEALPix cells that have the `numbers`, as healpix_set_cells does. */
ekman_status grid_finish_healpix(ekman_grid *grid, struct healpix healpix, const double *numbers);

/* Begins and finishes a whole HEALPix grid. */
ekman_status grid_create_healpix(ekman_runtime *runtime, struct arena *owner,
                                 struct healpix healpix, ekman_grid **grid);

/* Gives a grid the cells of two axes. A single longitude or latitude without bounds makes points
 * without cell bounds. */
ekman_status grid_finish_axes(ekman_grid *grid, struct given_axis lon, struct given_axis lat);

/* Begins and finishes a grid on two axes. */
ekman_status grid_create_on_axes(ekman_runtime *runtime, struct arena *owner,
                                 const ekman_distribution *distribution, struct given_axis lon,
                                 struct given_axis lat, ekman_grid **grid);

/* Begins and finishes a grid with rows of `lengths` equal cells, each beginning at longitude 0. */
ekman_status grid_create_reduced(ekman_runtime *runtime, struct arena *owner, struct given_axis lat,
                                 const double *lengths, ekman_grid **grid);

#endif
