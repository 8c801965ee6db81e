/* Rectangular parts of arrays with any number of dimensions, the slowest first. */
#ifndef IO_READ_HYPERSLAB_H
#define IO_READ_HYPERSLAB_H

#include "io/read/dataset.h"

struct hyperslab {
    int rank;
    size_t start[DATASET_MAX_DIMENSIONS];
    size_t count[DATASET_MAX_DIMENSIONS];
};

struct hyperslab hyperslab_whole(const struct variable *variable);
size_t hyperslab_size(const struct hyperslab *slab);

/* An array is cut into tiles of the `extents`, from its origin. The first function counts the tiles
 * that a slab meets, and the second gives the slab's part in tile `number`. */
size_t hyperslab_tile_count(const struct hyperslab *slab, const size_t *extents);
struct hyperslab hyperslab_tile(const struct hyperslab *slab, const size_t *extents, size_t number);

/* Multiplies the `extents`, from the fastest on, while a tile stays within `max` values. */
void hyperslab_grow_tile(const struct hyperslab *slab, size_t max, size_t *extents);

#endif
