/* Grids that are rectilinear on a map or about a rotated pole. */
#ifndef GRID_CREATE_PROJECTED_GRID_H
#define GRID_CREATE_PROJECTED_GRID_H

#include "grid/create/region.h"

/* Bounds are those of adjoining cells, or null. Units that are null are those of the other axis, or
 * else the map's own. `crs`, unless it is null, replaces the mapping. */
struct projected_axes {
    struct given_axis x;
    struct given_axis y;
    const char *x_units;
    const char *y_units;
    const attribute_list *mapping;
    const char *crs;
    struct region_request region;
};

/* Collective. Cells whose centres are off the Earth take no part. */
ekman_status projected_grid_create(ekman_runtime *runtime, struct arena *owner,
                                   struct projected_axes axes, ekman_grid **grid);

/* Records the axes and the mapping in a grid, for output. */
ekman_status projected_grid_record_mapping(ekman_grid *grid, struct projected_axes axes);

#endif
