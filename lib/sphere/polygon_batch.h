/* Small polygons side by side, so that a loop over them runs in vector lanes.
 *
 * Such a loop is the plain formula, written without branches, and gives the plain formula's bits.
 * Whatever it cannot do it marks, and leaves to the functions for single polygons.
 */
#ifndef SPHERE_POLYGON_BATCH_H
#define SPHERE_POLYGON_BATCH_H

#include "sphere/polygon.h"
#include "sphere/trig.h"

enum {
    BATCH_SIZE = 32,
    BATCH_MAX_CORNERS = 8,
};

/* A place for each lane, in degrees and as a point. */
struct batch_points {
    _Alignas(64) double lon[BATCH_SIZE];
    double lat[BATCH_SIZE];
    double x[BATCH_SIZE];
    double y[BATCH_SIZE];
    double z[BATCH_SIZE];
};

/* A polygon with fewer corners than `width` repeats its last. */
struct polygon_batch {
    int width;
    struct batch_points corners[BATCH_MAX_CORNERS];
};

ALWAYS_INLINE vector batch_point(const struct batch_points *places, int lane)
{
    return (vector){places->x[lane], places->y[lane], places->z[lane]};
}

/* `condition ? a : b`, of which a compiler cannot make a branch. */
ALWAYS_INLINE double batch_choose(bool condition, double a, double b)
{
    const uint64_t mask = -(uint64_t)condition;
    return trig_number((trig_bits(a) & mask) | (trig_bits(b) & ~mask));
}

/* The first `count` corners of a lane, copied to `corners`. */
static inline struct polygon batch_polygon(const struct polygon_batch *batch, int lane, int count,
                                           vector *corners)
{
    for (int k = 0; k < count; k++) {
        corners[k] = batch_point(&batch->corners[k], lane);
    }
    return (struct polygon){corners, count};
}

/* Makes the points from the degrees. */
void batch_convert(struct batch_points *places);
void batch_convert_corners(struct polygon_batch *batch);

/* As polygon_area, but NaN for a polygon of more than about 25 degrees across. */
void batch_areas(const struct polygon_batch *batch, double areas[BATCH_SIZE]);

/* As polygon_box, and each box holds one of `points` as well. With a width of 0, it holds only
 * that. */
void batch_boxes(const struct polygon_batch *batch, const struct batch_points *points,
                 struct bbox boxes[BATCH_SIZE]);

#endif
