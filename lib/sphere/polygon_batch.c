/* Computes the points, areas and bounding boxes of a batch of polygons. */
#include "sphere/polygon_batch.h"

ALSO_FOR_AVX512 static void convert(struct batch_points *points)
{
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const vector point = trig_point_inline(points->lon[lane], points->lat[lane]);
        points->x[lane] = point.x;
        points->y[lane] = point.y;
        points->z[lane] = point.z;
    }
}

ALSO_FOR_AVX512 static void find_areas(const struct polygon_batch *restrict batch,
                                       double *restrict areas)
{
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        areas[lane] = 0;
    }
    for (int k = 2; k < batch->width; k++) {
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            const struct tangent half = polygon_half_triangle(
                batch_point(&batch->corners[0], lane), batch_point(&batch->corners[k - 1], lane),
                batch_point(&batch->corners[k], lane));
            const bool is_small = (16 * fabs(half.rise) < half.run) & (half.run > 1);
            const double angle = trig_atan_small(half.rise / batch_choose(is_small, half.run, 1));
            areas[lane] += batch_choose(is_small, 2 * angle, (double)NAN);
        }
    }
}

/* The low sides of the boxes, and then the high ones. */
typedef float batch_sides[6][BATCH_SIZE];

ALWAYS_INLINE void include_polygons(const struct polygon_batch *restrict batch, batch_sides sides)
{
    double low[3][BATCH_SIZE];
    double high[3][BATCH_SIZE];
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        low[0][lane] = high[0][lane] = batch->corners[0].x[lane];
        low[1][lane] = high[1][lane] = batch->corners[0].y[lane];
        low[2][lane] = high[2][lane] = batch->corners[0].z[lane];
    }
    for (int k = 1; k < batch->width; k++) {
        const struct batch_points *corner = &batch->corners[k];
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            low[0][lane] = MIN(low[0][lane], corner->x[lane]);
            low[1][lane] = MIN(low[1][lane], corner->y[lane]);
            low[2][lane] = MIN(low[2][lane], corner->z[lane]);
            high[0][lane] = MAX(high[0][lane], corner->x[lane]);
            high[1][lane] = MAX(high[1][lane], corner->y[lane]);
            high[2][lane] = MAX(high[2][lane], corner->z[lane]);
        }
    }
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const struct bbox box =
            polygon_box_over((vector){low[0][lane], low[1][lane], low[2][lane]},
                             (vector){high[0][lane], high[1][lane], high[2][lane]});
        for (int k = 0; k < 3; k++) {
            sides[k][lane] = MIN(sides[k][lane], box.low[k]);
            sides[3 + k][lane] = MAX(sides[3 + k][lane], box.high[k]);
        }
    }
}

ALSO_FOR_AVX512 static void find_boxes(const struct polygon_batch *restrict batch,
                                       const struct batch_points *restrict points,
                                       struct bbox *restrict boxes)
{
    batch_sides sides;
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const struct bbox box = bbox_around(batch_point(points, lane), 0);
        for (int k = 0; k < 3; k++) {
            sides[k][lane] = box.low[k];
            sides[3 + k][lane] = box.high[k];
        }
    }
    if (batch->width > 0) {
        include_polygons(batch, sides);
    }
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        boxes[lane] = (struct bbox){{sides[0][lane], sides[1][lane], sides[2][lane]},
                                    {sides[3][lane], sides[4][lane], sides[5][lane]}};
    }
}

/* The clones are static because GCC would export them from the library. */
void batch_convert(struct batch_points *points)
{
    convert(points);
}

/* Compares bits, because the sign of a zero coordinate changes the bits of the point. */
ALWAYS_INLINE bool are_same(const void *a, const void *b, size_t bytes)
{
    return memcmp(a, b, bytes) == 0;
}

/* Copies the points of `known` and returns true, if lane k of `points` has the coordinates of lane
 * k + `step` of `known`. `step` is 1 or -1, and the one lane left over is computed. */
ALWAYS_INLINE bool copy_shifted(const struct batch_points *known, int step,
                                struct batch_points *points)
{
    const int from = step > 0;
    const int to = step < 0;
    const size_t bytes = (BATCH_SIZE - 1) * sizeof(double);
    if (known->lon[from] != points->lon[to] ||
        !are_same(known->lat + from, points->lat + to, bytes) ||
        !are_same(known->lon + from, points->lon + to, bytes)) {
        return false;
    }
    memcpy(points->x + to, known->x + from, bytes);
    memcpy(points->y + to, known->y + from, bytes);
    memcpy(points->z + to, known->z + from, bytes);

    const int end = step > 0 ? BATCH_SIZE - 1 : 0;
    const vector point = trig_point(points->lon[end], points->lat[end]);
    points->x[end] = point.x;
    points->y[end] = point.y;
    points->z[end] = point.z;
    return true;
}

/* Along a row of quadrilaterals, half of the corners are those of the neighbour. */
void batch_convert_corners(struct polygon_batch *batch)
{
    for (int k = 0; k < batch->width; k++) {
        bool copied = false;
        for (int known = 0; known < k && !copied; known++) {
            copied = copy_shifted(&batch->corners[known], 1, &batch->corners[k]) ||
                     copy_shifted(&batch->corners[known], -1, &batch->corners[k]);
        }
        if (!copied) {
            convert(&batch->corners[k]);
        }
    }
}

void batch_areas(const struct polygon_batch *batch, double areas[BATCH_SIZE])
{
    find_areas(batch, areas);
}

void batch_boxes(const struct polygon_batch *batch, const struct batch_points *points,
                 struct bbox boxes[BATCH_SIZE])
{
    find_boxes(batch, points, boxes);
}
