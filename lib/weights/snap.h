/* Takes out the slivers that arise where two grids share edges, but one has its coordinates rounded
 * to floats. The edges of one grid are moved onto the other's, by no more than that rounding. Cells
 * that tiled still tile, so no area is lost or counted twice.
 *
 * A mean needs this, or a target with no valid source gets the full value of a sliver. A sum is
 * better without it: a sliver adds only rounding to it, and its total then stays exact. */
#ifndef WEIGHTS_SNAP_H
#define WEIGHTS_SNAP_H

#include "grid/cells/grid.h"
#include "grid/search/search_mesh.h"
#include "plan/links.h"

/* Degrees by which two edges that are meant to be one may differ. They are 0 for doubles. */
struct rounding {
    double lon;
    double lat;
};

/* Collective. Finds the rounding of two grids together. */
ekman_status snap_find_rounding(const ekman_grid *source, const ekman_grid *target,
                                struct rounding *rounding);

/* Each returns the edge of a zonal grid's `intervals` that lies within `rounding` of a longitude or
 * a latitude, or else that coordinate. `size` is the extent of the cell that has it, in degrees. */
double snap_lon(const struct intervals *intervals, double lon, double rounding, double size);
double snap_lat(const struct intervals *intervals, double lat, double rounding, double size);

/* Collective. Finds whether so many of the links are slivers that the grids must share edges. Some
 * are that small by chance between any two grids. */
ekman_status snap_is_needed(const ekman_grid *source, const ekman_grid *target,
                            struct rounding rounding, const ekman_weights *weights,
                            bool *is_needed);

/* Each moves the corners of the selected cells, in place: onto the edges of a zonal grid, or onto
 * the corners and edges of the cells in `searched`. */
void snap_to_zonal(const struct selection *cells, const struct zonal *zonal,
                   struct rounding rounding);
ekman_status snap_to_mesh(ekman_runtime *runtime, const struct selection *cells,
                          const struct search_mesh *searched, struct rounding rounding);

#endif
