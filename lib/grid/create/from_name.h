/* Grids that are made from a name, such as r360x180 or hpz6. docs/grids.md lists them. */
#ifndef GRID_CREATE_FROM_NAME_H
#define GRID_CREATE_FROM_NAME_H

#include "grid/cells/grid.h"

/* Collective. `*grid` is null if `name` has none of the known forms. */
ekman_status grid_from_name(ekman_runtime *runtime, struct arena *owner, const char *name,
                            ekman_grid **grid);

/* The Gaussian latitudes from north to south, with their bounds. */
ekman_status grid_gaussian_axis(struct arena *arena, int64_t count, struct given_axis *axis);

#endif
