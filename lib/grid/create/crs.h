/* Coordinate reference systems: the units of coordinates, and CF grid mappings for PROJ. */
#ifndef GRID_CREATE_CRS_H
#define GRID_CREATE_CRS_H

#include "base/attributes.h"

/* Whether `units`, which may be null, is a spelling of radians. */
bool crs_is_radians(const char *units);

bool crs_is_rotated_pole(const attribute_list *mapping);

/* Whether the mapping is a map projection or a rotated pole. */
bool crs_is_projection(const attribute_list *mapping);

/* Makes PROJ's definition from the mapping, or from `given` if that is not null. Coordinates in
 * `units` must be multiplied by `*scale` before PROJ gets them. */
ekman_status crs_define(struct arena *arena, const attribute_list *mapping, const char *given,
                        const char *units, char **definition, double *scale);

#endif
