/* Extends a distribution or a grid from a group of ranks to a wider runtime, whose other ranks hold
 * no cells. Both calls are collective over that runtime. Ranks outside the group pass null. */
#ifndef GRID_CREATE_WIDEN_H
#define GRID_CREATE_WIDEN_H

#include "grid/cells/grid.h"

ekman_status widen_distribution(ekman_runtime *wider, const ekman_distribution *distribution,
                                struct arena *owner, const ekman_distribution **widened);

/* `cells` is the grid's distribution, widened. The result borrows the grid's coordinates. */
ekman_status widen_grid(const ekman_grid *grid, const ekman_distribution *cells,
                        struct arena *owner, const ekman_grid **widened);

#endif
