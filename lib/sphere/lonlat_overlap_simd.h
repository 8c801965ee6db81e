/* The overlaps of a batch of small polygons with a raster. Most cells of a fine mesh meet no more
 * than two rows and two columns, and so fall into quarters; raster_scan takes the others. */
#ifndef SPHERE_LONLAT_OVERLAP_SIMD_H
#define SPHERE_LONLAT_OVERLAP_SIMD_H

#include "sphere/polygon_batch.h"
#include "sphere/lonlat_overlap.h"

/* By lane. Of the two rows the first is nearer the pole, and of the columns the first is west. */
struct quarters {
    bool found[BATCH_SIZE];
    int32_t rows[2][BATCH_SIZE]; /* cells of the rulers, or gaps */
    int32_t columns[2][BATCH_SIZE];
    double areas[2][2][BATCH_SIZE]; /* by row and column */
    double noise[BATCH_SIZE];       /* the area up to which a quarter is no overlap */
};

/* Spoils the lanes of the batch that it does not find. */
void quarters_find(const struct raster *raster, struct batch *batch, struct quarters *quarters);

/* Lists the overlaps of a lane that was found, without moments, and returns how many it has. */
static inline size_t quarters_list(const struct quarters *quarters, int lane,
                                   struct raster_overlap overlaps[4])
{
    size_t count = 0;
    for (int k = 0; k < 4; k++) {
        const int32_t row = quarters->rows[k / 2][lane];
        const int32_t column = quarters->columns[k % 2][lane];
        const double area = quarters->areas[k / 2][k % 2][lane];
        overlaps[count].row = row;
        overlaps[count].column = column;
        overlaps[count].extent.area = area;
        count +=
            (size_t)((row != RULER_GAP) & (column != RULER_GAP) & (area > quarters->noise[lane]));
    }
    return count;
}

#endif
