/* From a map's coordinates to longitude and latitude: rotated poles here, the rest through PROJ. */
#ifndef GRID_CREATE_PROJECTION_H
#define GRID_CREATE_PROJECTION_H

#include "grid/create/crs_proj.h"
#include "sphere/trig.h"

struct projection {
    const struct crs_proj *crs; /* null for CF's rotated pole */
    double scale;               /* from the units of the coordinates to the system's, or degrees */
    bool is_cylinder;           /* x depends on longitude alone, and goes on past 180 degrees */
    vector axes[3];             /* of a rotated pole: where its x, y and z point */
    double pole_lon;            /* of a rotated pole: the true pole's longitude on the map */
    char *remark; /* what was assumed or overruled, with "; " before each part; or null */
};

/* Makes a projection from `crs`, which is anything that PROJ accepts, such as EPSG:28992, or if
 * that is null from a CF grid mapping. `units` are those of the coordinates, or null for the map's
 * own. */
ekman_status projection_create(struct arena *arena, const attribute_list *mapping, const char *crs,
                               const char *units, struct projection *projection);

/* Converts x to longitude and y to latitude. A point off the Earth becomes NaN or, where the map's
 * formulae continue past its rim, a place that is elsewhere on the map. */
void projection_invert(const struct projection *projection, double *x, double *y, int64_t count);

/* Whether a point of the map is on the Earth: its place must project back to the same point. */
bool projection_is_on_earth(const struct projection *projection, double x, double y);

#endif
