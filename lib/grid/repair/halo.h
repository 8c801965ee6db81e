/* Tells a model's own cells from their copies in halos and folds. Models keep the copies along the
 * rim of their arrays, and often neither update their values nor give them the right corners. */
#ifndef GRID_REPAIR_HALO_H
#define GRID_REPAIR_HALO_H

#include "grid/cells/grid.h"
#include "sphere/bvh.h"

enum {
    HALO_RIM = 4 /* cells from a side of the array, within which a halo's corners are checked */
};

/* Returns a number below 2^10 that is the higher the nearer a cell is to the sides of its array.
 * Of two cells in one place, that with the lower number is the model's own. It is 0 for all cells
 * of a grid without rows and columns. */
int64_t halo_likelihood(struct grid_shape shape, int64_t index);

/* Lists the positions of the cells in the rim of a structured grid that have a centre and four
 * corners. The list stays empty for any other grid. */
ekman_status halo_list_rim(const ekman_grid *grid, struct arena *arena, id_list *rim);

/* Whether a repaired cell has no area, or has corners that do not lie around its centre. */
bool halo_is_misplaced(const struct mesh *mesh, int32_t position);

/* Collective. Adds to `grid->borrowed` the corners of the cell `index` for each `position`. */
ekman_status halo_borrow_corners(ekman_grid *grid, const struct duplicate *misplaced, size_t count);

/* Collective. Makes the model's own columns the sources of a rectilinear grid's longitudes. */
ekman_status halo_choose_columns(ekman_grid *grid);

#endif
