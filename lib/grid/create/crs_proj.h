/* The calls to PROJ. In a build without it, every definition is rejected. */
#ifndef GRID_CREATE_CRS_PROJ_H
#define GRID_CREATE_CRS_PROJ_H

#include "grid/create/crs.h"

/* A coordinate reference system that PROJ has read. Only one thread may use it at a time. */
struct crs_proj {
    struct crs_unit unit; /* of its x and y */
    bool is_lonlat;       /* its x and y are longitudes and latitudes about the true poles */
    bool is_disc; /* it ends at a horizon or an antipode, beyond which PROJ gives no place */
    double satellite_height; /* in metres, if its x and y are scan angles times that; or else 0 */
    double degrees;          /* in the unit of its longitudes and latitudes */
    double prime_meridian;   /* in degrees east of Greenwich */
    void *context;
    void *transformation;
};

/* Reads WKT, a PROJ string or a code. If PROJ cannot use it, the failure is recorded in `problem`,
 * which need not be the arena's fault. */
ekman_status crs_proj_create(struct arena *arena, struct fault *problem, const char *definition,
                             struct crs_proj **crs);

/* These convert a point in place, between x and y in the system's unit and degrees from Greenwich.
 * Both numbers become NaN where PROJ has no result. */
void crs_proj_to_lonlat(const struct crs_proj *crs, double *x, double *y);
void crs_proj_to_map(const struct crs_proj *crs, double *lon, double *lat);

/* These look a name up in PROJ's database. They give semi-axes in metres and degrees east of
 * Greenwich, or NaN if the name is not there. */
void crs_proj_find_ellipsoid(const char *name, double *major, double *minor);
double crs_proj_find_prime_meridian(const char *name);

#endif
