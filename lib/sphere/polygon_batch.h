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

/* A position for each lane, in degrees and as a unit vector. */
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

ALWAYS_INLINE vector batch_point(const struct batch_points *points, int lane)
{
    return (vector){points->x[lane], points->y[lane], points->z[lane]};
}

/* Returns `condition ? a : b`, in a way that a compiler cannot turn into a branch. */
ALWAYS_INLINE double batch_choose(bool condition, double a, double b)
{
    const uint64_t mask = -(uint64_t)condition;
    return trig_number((trig_bits(a) & mask) | (trig_bits(b) & ~mask));
}

/* Copies the first `count` corners of a lane to `corners`, and returns them as a polygon. */
static inline struct polygon batch_polygon(const struct polygon_batch *batch, int lane, int count,
                                           vector *corners)
{
    for (int k = 0; k < count; k++) {
        corners[k] = batch_point(&batch->corners[k], lane);
    }
    return (struct polygon){corners, count};
}

/* These compute x, y and z from the longitudes and latitudes. */
void batch_convert(struct batch_points *points);
void batch_convert_corners(struct polygon_batch *batch);

/* Computes polygon_area for each lane, or NaN for a polygon more than about 25 degrees across. */
void batch_areas(const struct polygon_batch *batch, double areas[BATCH_SIZE]);

/* Computes polygon_box for each lane, enlarged to hold the lane's item of `points`. With a width of
 * 0, the box holds only that point. */
void batch_boxes(const struct polygon_batch *batch, const struct batch_points *points,
                 struct bbox boxes[BATCH_SIZE]);

#endif
