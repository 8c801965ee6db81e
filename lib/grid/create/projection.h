/* From a map's coordinates to longitude and latitude: rotated poles here, the rest through PROJ. */
#ifndef GRID_CREATE_PROJECTION_H
#define GRID_CREATE_PROJECTION_H

#include "grid/cells/grid.h"

struct projection;

/* Makes a projection from `crs`, which is anything that PROJ accepts, such as EPSG:28992, or if
 * that is null from a CF grid mapping. `units` are those of the coordinates, or null for metres. */
ekman_status projection_create(struct arena *arena, const attribute_list *mapping, const char *crs,
                               const char *units, struct projection **projection);

/* Converts x to longitude and y to latitude. What lies off the map becomes NaN. */
void projection_invert(const struct projection *projection, double *x, double *y, int64_t count);

/* A grid that is rectilinear on a map. Bounds are those of adjoining cells, or null. */
struct projected_axes {
    struct given_axis x;
    struct given_axis y;
    const char *units;
    const attribute_list *mapping;
    const char *crs;
};

/* Collective. */
ekman_status projection_create_grid(ekman_runtime *runtime, struct arena *owner,
                                    const struct projected_axes *axes, ekman_grid **grid);

/* Records the axes and the mapping in a grid, for output. */
ekman_status projection_record_mapping(ekman_grid *grid, const struct projected_axes *axes);

#endif
