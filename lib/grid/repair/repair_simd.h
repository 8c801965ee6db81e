/* A fast check of a batch of cells with vector instructions. Nearly all cells need no repair. */
#ifndef GRID_REPAIR_REPAIR_SIMD_H
#define GRID_REPAIR_REPAIR_SIMD_H

#include "grid/repair/duplicates.h"

/* Radians within which two corners are one. */
#define REPAIR_SIMD_SAME_CORNER 1e-13

/* Degrees of latitude beyond which a centre may stand for a pole. */
#define REPAIR_SIMD_POLAR 89.999

/* Finds which of the BATCH_SIZE cells from `first` on are clearly valid, and gives those their
 * positions and areas. Such a cell is small, has distinct anticlockwise corners without padding,
 * and a centre within it to which no corner is `stretch` times nearer than another. */
void repair_simd_check(const struct mesh *mesh, int32_t first, double stretch,
                       bool valid[BATCH_SIZE], struct cell_position places[BATCH_SIZE]);

#endif
