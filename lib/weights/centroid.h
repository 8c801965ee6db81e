/* The point about which a cell's slopes are taken. A slope about the centroid adds nothing to the
 * cell's integral, which is why second order conserves whatever the slopes are. */
#ifndef WEIGHTS_CENTROID_H
#define WEIGHTS_CENTROID_H

#include "grid/cells/zonal.h"
#include "sphere/lonlat_box.h"

static inline vector centroid_of_polygon(struct polygon polygon)
{
    return vector_unit(polygon_moment(polygon));
}

/* A cell that is symmetric about the sphere's centre has none, and gets an arbitrary one. */
static inline vector centroid_of_zonal(const struct zonal *zonal, struct zonal_cell cell)
{
    const struct zonal_sides sides = zonal_sides(zonal, cell);
    const vector moment = lonlat_box_moment(sides.west, sides.east, sides.south, sides.north);
    return vector_length(moment) > 0 ? vector_unit(moment) : (vector){1, 0, 0};
}

#endif
