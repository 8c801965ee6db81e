/* The cells near a target, for a source that is rectilinear on a map. See grid/create/region.h. */
#ifndef GRID_CREATE_REGION_PROJECTED_H
#define GRID_CREATE_REGION_PROJECTED_H

#include "grid/create/projection.h"
#include "grid/create/region.h"

/* Collective. Does what region_begin_on_axes does, for axes that lie wholly on the Earth. */
ekman_status region_begin_on_map(ekman_runtime *runtime, struct arena *owner,
                                 struct region_request request, const struct projection *projection,
                                 struct given_axis x, struct given_axis y, ekman_grid **grid);

#endif
