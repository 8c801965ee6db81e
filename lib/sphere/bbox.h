/* Cartesian bounding boxes of parts of the sphere, which need no special case at a pole or seam. */
#ifndef SPHERE_BBOX_H
#define SPHERE_BBOX_H

#include <stdbool.h>

#include "base/numbers.h"
#include "sphere/vector.h"

struct bbox {
    float low[3];
    float high[3];
};

/* The empty box intersects nothing, and adds nothing to a union. */
#define BBOX_EMPTY ((struct bbox){{9, 9, 9}, {-9, -9, -9}})

/* This margin, two units in the last place of a float near 1, covers the rounding of a side. */
#define BBOX_ROUNDING 2.4e-7

ALWAYS_INLINE struct bbox bbox_between(vector low, vector high, double margin)
{
    const double m = margin + BBOX_ROUNDING;
    return (struct bbox){{(float)(low.x - m), (float)(low.y - m), (float)(low.z - m)},
                         {(float)(high.x + m), (float)(high.y + m), (float)(high.z + m)}};
}

ALWAYS_INLINE struct bbox bbox_around(vector point, double radius)
{
    return bbox_between(point, point, radius);
}

ALWAYS_INLINE bool bbox_is_empty(const struct bbox *box)
{
    return box->low[0] > box->high[0];
}

ALWAYS_INLINE bool bbox_intersects(const struct bbox *a, const struct bbox *b)
{
    return (a->low[0] <= b->high[0]) & (b->low[0] <= a->high[0]) & (a->low[1] <= b->high[1]) &
           (b->low[1] <= a->high[1]) & (a->low[2] <= b->high[2]) & (b->low[2] <= a->high[2]);
}

ALWAYS_INLINE bool bbox_contains(const struct bbox *outer, const struct bbox *inner)
{
    bool holds = true;
    for (int k = 0; k < 3; k++) {
        holds &= (outer->low[k] <= inner->low[k]) & (inner->high[k] <= outer->high[k]);
    }
    return holds;
}

ALWAYS_INLINE void bbox_include(struct bbox *box, const struct bbox *other)
{
    for (int k = 0; k < 3; k++) {
        box->low[k] = MIN(box->low[k], other->low[k]);
        box->high[k] = MAX(box->high[k], other->high[k]);
    }
}

ALWAYS_INLINE struct bbox bbox_widened(struct bbox box, double margin)
{
    for (int k = 0; k < 3; k++) {
        box.low[k] -= (float)margin;
        box.high[k] += (float)margin;
    }
    return box;
}

ALWAYS_INLINE double bbox_diagonal(const struct bbox *box)
{
    return vector_length((vector){(double)(box->high[0] - box->low[0]),
                                  (double)(box->high[1] - box->low[1]),
                                  (double)(box->high[2] - box->low[2])});
}

/* Returns the Morton key of the box's centre within `bounds`, with `bits` (at most 21) for each
 * coordinate. Boxes whose keys share a prefix lie in the same cell of an octree. */
uint64_t bbox_key(const struct bbox *box, const struct bbox *bounds, int bits);

#endif
