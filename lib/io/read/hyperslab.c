/* Cutting hyperslabs into tiles. */
#include "io/read/hyperslab.h"

#include "base/numbers.h"

struct hyperslab hyperslab_whole(const struct variable *variable)
{
    struct hyperslab slab = {.rank = variable->rank};
    for (int k = 0; k < slab.rank; k++) {
        slab.count[k] = (size_t)variable->dimensions[k]->length;
    }
    return slab;
}

size_t hyperslab_size(const struct hyperslab *slab)
{
    size_t size = 1;
    for (int k = 0; k < slab->rank; k++) {
        size *= slab->count[k];
    }
    return size;
}

static size_t tiles_along(const struct hyperslab *slab, const size_t *extents, int k)
{
    const size_t last = slab->start[k] + slab->count[k] - 1;
    return slab->count[k] > 0 ? last / extents[k] - slab->start[k] / extents[k] + 1 : 0;
}

size_t hyperslab_tile_count(const struct hyperslab *slab, const size_t *extents)
{
    size_t count = 1;
    for (int k = 0; k < slab->rank; k++) {
        count *= tiles_along(slab, extents, k);
    }
    return count;
}

struct hyperslab hyperslab_tile(const struct hyperslab *slab, const size_t *extents, size_t number)
{
    struct hyperslab part = {.rank = slab->rank};
    for (int k = slab->rank - 1; k >= 0; k--) {
        const size_t along = tiles_along(slab, extents, k);
        const size_t tiles = MAX(along, 1);
        const size_t origin = (slab->start[k] / extents[k] + number % tiles) * extents[k];
        number /= tiles;
        part.start[k] = MAX(origin, slab->start[k]);
        part.count[k] = MIN(origin + extents[k], slab->start[k] + slab->count[k]) - part.start[k];
    }
    return part;
}

void hyperslab_grow_tile(const struct hyperslab *slab, size_t max, size_t *extents)
{
    size_t size = 1;
    for (int k = 0; k < slab->rank; k++) {
        size *= MIN(extents[k], MAX(slab->count[k], 1));
    }
    for (int k = slab->rank - 1; k >= 0; k--) {
        const size_t count = MAX(slab->count[k], 1);
        const size_t others = MAX(size / CLAMP(extents[k], 1, count), 1);
        if (count <= max / others) {
            extents[k] = MAX(extents[k], slab->start[k] + count);
            size = others * count;
        } else {
            extents[k] *= MAX(max / MAX(size, 1), 1);
            return;
        }
    }
}
