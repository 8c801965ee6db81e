/* Makes cells around the nodes of a mesh, for data that lie on its nodes. */
#ifndef GRID_CREATE_DUAL_H
#define GRID_CREATE_DUAL_H

#include "grid/cells/grid.h"

/* Collective. `grid` has been begun with one cell for each node, and its mesh holds their
 * coordinates as centres. This gives each the polygon through the middles of the faces and edges
 * around it, and finishes the grid. `faces` are this rank's, as read, and `nodes` has the node
 * number of each of their corners, or -1. */
ekman_status dual_finish(ekman_grid *grid, const struct mesh *faces, const int64_t *nodes);

#endif
