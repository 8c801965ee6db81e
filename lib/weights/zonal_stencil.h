/* Steps from centre to centre on a zonal grid: along a row and round the circle, or from row to row
 * and on over a pole. */
#ifndef WEIGHTS_ZONAL_STENCIL_H
#define WEIGHTS_ZONAL_STENCIL_H

#include "grid/cells/zonal.h"

/* A row, or a column of one. */
struct axis_point {
    bool exists;
    int32_t cell;
    int64_t interval;
    double place; /* degrees, continuous along the way: beyond 90 on the far side of a pole */
};

/* The column that holds a longitude, or one beside it if that lies in a gap. */
struct axis_point zonal_stencil_at_lon(const struct zonal *zonal, int32_t row, double lon);
struct axis_point zonal_stencil_of_row(const struct zonal *zonal, int32_t row);

/* These give the next centre in `direction`, 1 or -1. There is none past the edge of a region. */
struct axis_point zonal_stencil_next_lon(const struct zonal *zonal, int32_t row,
                                         struct axis_point from, int direction);
struct axis_point zonal_stencil_next_lat(const struct zonal *zonal, struct axis_point from,
                                         int direction);

/* Beyond a pole, a meridian continues as the opposite one. */
static inline double zonal_stencil_lon_shift(struct axis_point row)
{
    return fabs(row.place) > 90 ? 180 : 0;
}

/* The row whose cells hold a point, if any does. */
struct axis_point zonal_stencil_locate(const struct zonal *zonal, double lon, double lat);

/* These put the `reach` (1 or 2) centres on either side in points[2 - reach] to points[1 +
 * reach]. */
void zonal_stencil_around_lon(const struct zonal *zonal, int32_t row, double lon, int reach,
                              struct axis_point points[4]);
void zonal_stencil_around_lat(const struct zonal *zonal, struct axis_point row, double lat,
                              int reach, struct axis_point points[4]);

#endif
