/* Corners of a structured grid, from the centres around them. */
#ifndef GRID_REPAIR_CORNER_INFER_H
#define GRID_REPAIR_CORNER_INFER_H

#include "grid/cells/grid.h"

/* Collective. For the cells at `positions`: replaces corners that are missing or lie far from where
 * the neighbours put them, and repairs or erases a centre that the neighbours show to be invalid.
 * Sets each cell's entry of `outcomes`, by position, to the bits of the repairs made. */
ekman_status corner_infer(const ekman_grid *grid, const int32_t *positions, size_t count,
                          uint8_t *outcomes);

#endif
