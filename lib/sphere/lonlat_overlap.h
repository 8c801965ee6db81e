/* The exact overlaps of a polygon with cells that are bounded by parallels and meridians. */
#ifndef SPHERE_LONLAT_OVERLAP_H
#define SPHERE_LONLAT_OVERLAP_H

#include "base/arena.h"
#include "sphere/intervals.h"
#include "sphere/polygon.h"

/* A parallel, seen from one pole. Its *depth* is 1 - z: the area of its cap, per radian. */
struct parallel {
    double lat;
    double z;
    double radius;
    double depth;
};

/* Rows of cells. Each row may have its own columns. */
struct lonlat_cells {
    struct intervals rows;
    const struct intervals *columns; /* by row's cell if `ragged`, else one for all */
    bool ragged;
    const struct parallel *parallels[2]; /* from the north and the south pole, outward */
};

/* Computes `parallels`, once the rows and columns are set. */
ekman_status lonlat_overlap_prepare(struct arena *arena, struct lonlat_cells *lonlat);

struct lonlat_overlap {
    int32_t row; /* a cell of the axis, not an interval, as is `column` */
    int32_t column;
    struct extent extent;
};

/* The state of one thread's scans, initialised as {lonlat, scratch, with_moments}. */
struct lonlat_overlap_scan {
    const struct lonlat_cells *lonlat;
    struct arena *scratch;
    bool with_moments;
    LIST(struct extent) sums;
    LIST(struct lonlat_overlap) overlaps; /* valid until the next scan */
};

/* Finds every overlap above rounding noise. The polygon may be concave, and may touch or hold a
 * pole. */
ekman_status lonlat_overlap_scan(struct lonlat_overlap_scan *scan, struct polygon polygon);

#endif
