/* Cells that consist of several polygons, such as a land with its islands. */
#ifndef GRID_CREATE_PARTS_H
#define GRID_CREATE_PARTS_H

#include "grid/cells/grid.h"

/* Collective. Makes one polygon of each cell of a mesh that is not yet finished. `is_break` marks
 * the corners that only separate parts. A cell without a centre gets that of its largest part. */
ekman_status parts_join(ekman_grid *grid, const bool *is_break);

#endif
