/* Cells for points without cell bounds, so that they can be searched like any others. */
#ifndef GRID_SEARCH_VORONOI_H
#define GRID_SEARCH_VORONOI_H

#include "grid/cells/grid.h"

/* Collective. Gives each source point the part of the sphere that is nearer to it than to any
 * other, out to 1.5 local spacings and, in a network of stations, across its gaps. `cells` may
 * share all but its corners with the grid's mesh, or be redistributed. */
ekman_status voronoi_cells(const ekman_grid *grid, struct arena *arena, struct mesh *cells);

#endif
