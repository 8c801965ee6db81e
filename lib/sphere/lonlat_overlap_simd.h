/* The overlaps of a batch of small polygons with a lon-lat grid. Most cells of a fine mesh meet at
 * most two rows and two columns, which quarter them; lonlat_overlap_scan takes the others. */
#ifndef SPHERE_LONLAT_OVERLAP_SIMD_H
#define SPHERE_LONLAT_OVERLAP_SIMD_H

#include "sphere/lonlat_overlap.h"
#include "sphere/polygon_batch.h"

/* The results by lane. The first row is the one nearer the pole, and the first column is west. */
struct lonlat_overlap_simd {
    bool found[BATCH_SIZE];
    int32_t rows[2][BATCH_SIZE]; /* cells of the axes, or INTERVALS_GAP */
    int32_t columns[2][BATCH_SIZE];
    double areas[2][2][BATCH_SIZE]; /* by row and column */
    double noise[BATCH_SIZE];       /* the area up to which a quarter is no overlap */
};

/* Finds the overlaps. Where `found` is false, the corners of that lane of `batch` are destroyed. */
void lonlat_overlap_simd_find(const struct lonlat_cells *lonlat, struct polygon_batch *batch,
                              struct lonlat_overlap_simd *simd);

/* Lists the overlaps of a lane that was found, without moments, and returns how many it has. */
static inline size_t lonlat_overlap_simd_list(const struct lonlat_overlap_simd *simd, int lane,
                                              struct lonlat_overlap overlaps[4])
{
    size_t count = 0;
    for (int k = 0; k < 4; k++) {
        const int32_t row = simd->rows[k / 2][lane];
        const int32_t column = simd->columns[k % 2][lane];
        const double area = simd->areas[k / 2][k % 2][lane];
        overlaps[count].row = row;
        overlaps[count].column = column;
        overlaps[count].extent.area = area;
        count += (size_t)((row != INTERVALS_GAP) & (column != INTERVALS_GAP) &
                          (area > simd->noise[lane]));
    }
    return count;
}

#endif
