/* What attributes say about a coordinate reference system: its kind, its whole definitions, and the
 * units of its coordinates. */
#ifndef GRID_CREATE_CRS_H
#define GRID_CREATE_CRS_H

#include "base/attributes.h"

/* The size of a unit. At most one of the two is above 0, and neither is for unknown units. */
struct crs_unit {
    double metres;
    double radians;
};

/* Reads `units`, which may be null and may begin with a factor, as in "0.3048 metre". */
struct crs_unit crs_parse_units(const char *units);

/* Whether `units`, which may be null, is a spelling of radians. */
bool crs_is_radians(const char *units);

/* Whether `units` is null or says that there are none. */
bool crs_has_no_units(const char *units);

bool crs_is_rotated_pole(const attribute_list *mapping);

/* Whether the mapping is a map projection or a rotated pole, or has only a whole definition. */
bool crs_is_projection(const attribute_list *mapping);

/* Returns the attribute with the whole definition number `n`, counted from 0 in order of
 * precedence, or null. A whole definition is WKT, a PROJ string or a code such as EPSG's. */
const struct attribute *crs_definition(const attribute_list *attributes, int n);

/* Whether attributes of this name hold whole definitions. */
bool crs_is_definition_name(const char *name);

/* The longitude east of Greenwich from which a CF mapping counts longitudes, in degrees. */
ekman_status crs_prime_meridian(struct fault *fault, const attribute_list *mapping, double *lon);

#endif
