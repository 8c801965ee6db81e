/* Source grids that hold only the cells near their target.
 *
 * Such a grid keeps its shape, its axes and its global indices, so its weights have the same bits
 * as those of the whole grid. The other cells belong to no rank, like land that a model drops. */
#ifndef GRID_CREATE_REGION_H
#define GRID_CREATE_REGION_H

#include "grid/cells/grid.h"

/* The widest stencils, of bicubic and of conservative2's limiter, reach two cells from one that the
 * target touches. The margin has room for more, since an axis may have gaps between its cells. */
enum {
    REGION_MARGIN = 8
};

/* What a source grid is needed for. Zeroed, it asks for the whole grid. */
struct region_request {
    const ekman_grid *target;
    bool by_centres; /* every method interpolates to the target's centres, and ignores its cells */
};

/* Whether a grid has rows and columns, and enough cells for a region of it to be worth finding. */
bool region_suits(struct grid_shape shape);

/* Collective. Estimates whether the target needs most of a source of about `source_area`
 * steradians, so that a target as large as the source costs no search. */
ekman_status region_needs_most(struct region_request request, struct grid_shape shape,
                               double source_area, bool *does);

/* Collective. Begins a grid on two axes. If it is large, and the target needs at most half of it,
 * then it gets only those cells. */
ekman_status region_begin_on_axes(ekman_runtime *runtime, struct arena *owner,
                                  struct region_request request, struct given_axis lon,
                                  struct given_axis lat, ekman_grid **grid);

#endif
