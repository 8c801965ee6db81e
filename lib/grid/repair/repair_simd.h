/* A first look at a batch of cells. Nearly all need no repair, which lanes can tell. */
#ifndef GRID_REPAIR_REPAIR_SIMD_H
#define GRID_REPAIR_REPAIR_SIMD_H

#include "grid/repair/duplicates.h"

/* Radians within which two corners are one. */
#define REPAIR_SIMD_SAME_CORNER 1e-13

/* Degrees of latitude beyond which a centre may stand for a pole. */
#define REPAIR_SIMD_POLAR 89.999

/* Tells which of the BATCH_SIZE cells from `first` on are plainly sound, and gives those their
 * spots and areas. Such a cell is small, has distinct anticlockwise corners in all its room, and a
 * centre within it to which no corner is `stretch` times nearer than another. */
void repair_simd_check(const struct mesh *mesh, int32_t first, double stretch,
                       bool sound[BATCH_SIZE], struct cell_position cell_positions[BATCH_SIZE]);

#endif
